"""What the runners of JavaScript share."""

import json
import posixpath
import re
import shlex
from collections.abc import Sequence
from itertools import islice

from agent.testing.runners.base import Folder, Runner, RunnerJob, escape, target_pairs, without_number
from gates.commands.launchers import program_name, program_starts
from gates.commands.shell import calls, quoted, unquote
from gates.commands.wrappers import expand
from gates.manifests import load, package_scripts

_TEST_FILE = re.compile(r"[./](?:test|spec)\.[cm]?[jt]sx?$|__tests__/")
_LOADS_CODE = re.compile(r"require|extends|nycrc-path|(?<!\S)-i\b")
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}


def script_command(folder: Folder) -> str | None:
    """`npm test` or its like, if the package has a real test script."""
    script = package_scripts(load("package.json", folder.text("package.json"))).get("test", "")
    if not script or "no test specified" in script:
        return None
    return next((manager for lock, manager in _LOCK_FILES.items() if lock in folder.files), "npm") + " test"


class JavaScriptRunner(Runner):
    ecosystem = "javascript"
    direct_command: str
    """For a package that has the runner but no script for it."""

    def detect(self, folder: Folder) -> str | None:
        if command := script_command(folder):
            line = expand(command, folder.path, folder.read)
            return command if any(self.find(call) is not None for call in calls(line)) else None
        return self.direct_command if self.is_set_up(folder) else None

    def is_set_up(self, folder: Folder) -> bool:
        return self.is_dependency(folder) and any(map(_TEST_FILE.search, folder.files))

    def is_dependency(self, folder: Folder) -> bool:
        return re.search(rf'"{self.name}"\s*:', folder.text("package.json")) is not None

    def launcher(self, words: Sequence[str], job: RunnerJob) -> list[str]:
        """Leaves c8 or nyc out of a narrow run, where it costs more than the tests and its floor is out of reach."""
        start = next((index + 1 for index, word in enumerate(words) if posixpath.basename(word) in ("c8", "nyc")), 0)
        if not job.targets or not start:
            return list(words)
        plain = [unquote(word) for word in words]
        launched = next(islice(program_starts(plain, start - 1), 1, None), None)
        if launched and "node" not in map(program_name, plain[:start]) and not _loads_code(plain[start:launched], job):
            return [*words[: start - 1], *words[launched:]]
        rest = [word for word in words[start:] if not re.fullmatch(r"--100|--check-coverage(?:=.*)?", word)]
        return [*words[:start], "--100=false", "--check-coverage=false", *rest]

    def setup(self, job: RunnerJob) -> list[str]:
        job.install("junit.cjs")
        return [f"export DARNER_ROOT={shlex.quote(str(job.copy.path))}"]


def _loads_code(options: Sequence[str], job: RunnerJob) -> bool:
    """Tell whether nyc may be what loads a compiler for the tests."""
    files = (path for name in (".nycrc*", "nyc.config.*") for path in job.copy.files.glob(f"{job.folder}/{name}"))
    in_manifest = load("package.json", job.text(f"{job.folder}/package.json")).get("nyc", "")
    return bool(_LOADS_CODE.search(" ".join([*options, str(in_manifest), *map(job.text, files)])))


def install_selection(job: RunnerJob) -> None:
    """Places the targets where a reporter that selects will read them."""
    job.install("selection.cjs")
    job.write("targets.json", json.dumps([{"file": file, "name": name} for file, name in target_pairs(job)]).encode())


def target_titles(job: RunnerJob) -> list[list[str]]:
    """For each target, its `describe` blocks and its title. Empty if any target is a whole file."""
    if not all(target.name for target in job.targets):
        return []
    return [without_number(target.name).strip().split(" > ") for target in job.targets]


def name_filter(job: RunnerJob) -> list[str]:
    """jest's and vitest's option. A title may end in a number of its own, or in one that tells namesakes apart."""
    patterns = ["(?: > | )".join(map(escape, titles)) for titles in target_titles(job)]
    return quoted(f"--testNamePattern=(?:^| )(?:{'|'.join(patterns)})(?: \\(\\d+\\))?$") if patterns else []
