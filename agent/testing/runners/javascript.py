"""What jest, vitest and node:test share."""

import posixpath
import re
import shlex

from agent.testing.runners.base import Folder, Job, Runner, escape
from agent.testing.scripts import expand_scripts, read_package, scripts_of
from agent.testing.shell import calls, quoted

_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}


def script_command(folder: Folder) -> str | None:
    """`npm test` or its like, if the package has a real test script."""
    script = scripts_of(read_package(folder.text("package.json").encode())).get("test", "")
    if not script or "no test specified" in script:
        return None
    return next((manager for lock, manager in _LOCK_FILES.items() if lock in folder.files), "npm") + " test"


class JavaScriptRunner(Runner):
    ecosystem = "javascript"
    direct_command: str
    """For a package that has the runner but no script for it."""

    def detect(self, folder: Folder) -> str | None:
        if command := script_command(folder):
            line = expand_scripts(command, folder.path, folder.read)
            return command if any(self.find(call) is not None for call in calls(line)) else None
        return self.direct_command if self.is_set_up(folder) else None

    def is_set_up(self, folder: Folder) -> bool:
        depends = f'"{self.name}"' in folder.text("package.json")
        return depends and any(re.search(r"[./](?:test|spec)\.[cm]?[jt]sx?$|__tests__/", path) for path in folder.files)

    def setup(self, job: Job) -> list[str]:
        job.install("junit.cjs")
        return [f"export DARNER_ROOT={shlex.quote(str(job.copy.path))}"]


def target_files(job: Job) -> list[str]:
    """Empty if any target's file is unknown, since it could then be in any."""
    files = [target.file for target in job.targets if target.file]
    if len(files) < len(job.targets):
        return []
    return list(dict.fromkeys(posixpath.normpath(job.relative(file)) for file in files))


def target_titles(job: Job) -> list[list[str]]:
    """For each target, its `describe` blocks and its title. Empty if any target is a whole file."""
    if not all(target.name for target in job.targets):
        return []
    return [re.sub(r" \(\d+\)$", "", target.name).strip().split(" > ") for target in job.targets]


def name_filter(job: Job) -> list[str]:
    """jest's and vitest's option. A title may end in a number of its own, or in one that tells namesakes apart."""
    patterns = ["(?: > | )".join(map(escape, titles)) for titles in target_titles(job)]
    return quoted(f"--testNamePattern=(?:^| )(?:{'|'.join(patterns)})(?: \\(\\d+\\))?$") if patterns else []
