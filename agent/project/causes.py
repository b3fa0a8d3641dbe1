"""Finds out why tests do not start, by looking outside the sandbox for what their output says is missing."""

import os
import posixpath
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from agent.errors import BadSettings
from agent.sandbox.base import Completed
from agent.sandbox.survey import is_venv
from agent.testing.result import NOT_RUNNABLE_CODES
from agent.text import shorten
from agent.workspace.copy import Copy
from agent.workspace.workspace import Workspace

_EVIDENCE_CHARACTERS = 1500
_MOST_NAMES = 8
_NAME = r"[^\s'\"`:]{1,300}"
_MISSING = {
    "module": (
        rf"No module named '?({_NAME})",
        rf"Cannot find (?:module|package) ['\"]({_NAME})['\"]",
        rf"Failed to resolve (?:import|entry for package) \"({_NAME})\"",
        rf"cannot load such file -- ({_NAME})",
        r"Could not find (?:gem )?'?([\w-]+).* in locally installed gems",
    ),
    "program": (
        rf"({_NAME}): (?:command )?not found$",
        rf"(?:make|(?:/usr/bin/)?env)(?:\[\d+\])?: \W?({_NAME}?)\W?: No such file or directory",
        rf"(?:command not found: |Failed to spawn: `|no such (?:sub)?command: `|Command \")({_NAME})",
    ),
    "path": (
        rf"(?:No such file or directory|ENOENT)[^'\n]{{0,60}}'({_NAME})'",
        rf"({_NAME})'?: (?:cannot open shared object file: )?No such file",
        rf"(?:can't open file|cannot open|Failed opening required) '?({_NAME})",
    ),
}
_DOWNLOAD_FAILED = re.compile(
    r"failure in name resolution|name or service not known|getaddrinfo|could(?:n't| not) resolve (?:host|proxy)"
    r"|no such host|dns error|UnknownHostException|network is unreachable|GOPROXY=off|(?:in|using) offline mode"
    r"|\bE(?:NOTFOUND|AI_AGAIN|NETUNREACH|NOTCACHED)\b|--offline was specified|No matching distribution found"
    r"|network (?:connectivity |access )?(?:is |was )?disabled",
    re.IGNORECASE,
)
_NOT_INSTALLED = re.compile(r"No module named|command not found|: not found|Failed to spawn|no such command")
_SERVICE = re.compile(r"ECONNREFUSED|connection refused|could not connect to server", re.IGNORECASE)
_MOUNT_IT = "If it holds no secret, add it to `sandbox_mounts`."
_UNKNOWN = (
    "`darner sandbox -- COMMAND` shows what a command does there. If it is the wrong command, set `test_command`."
)
# Where nothing is missing, the way in which the run ended is all there is to go by.
_BY_PROBLEM = {
    "code 0 and reported no tests": (
        "Darner cannot read this runner's results. Put {junit} in `test_command` where it takes the path of a JUnit "
        "report, or set `test_reports`."
    ),
    "never started": "A command that comes before the test runner fails. Give only the tests as `test_command`.",
    "The build ": "The build fails. `darner sandbox -- COMMAND` shows what it does there; `build_command` sets it.",
}


class MissingName(NamedTuple):
    kind: str
    """A key of `_MISSING`."""
    name: str


class StartCause(NamedTuple):
    kind: Literal["hidden", "mount", "path", "download", "service", "dependency", "program", "file"]
    advice: str
    """What is wrong, and the setting or step that fixes it."""


def cannot_start(workspace: Workspace, tree: str, problem: str, output: str) -> BadSettings:
    """The error for tests that do not start, with the cause and its fix ahead of the evidence."""
    return BadSettings(start_failure_text(find_cause(workspace, tree, output), problem, output))


def start_failure_text(cause: StartCause | None, problem: str, output: str) -> str:
    otherwise = next((advice for sign, advice in _BY_PROBLEM.items() if sign in problem), _UNKNOWN)
    advice = cause.advice if cause else otherwise
    evidence = shorten(f"{problem}\n{output}".strip(), _EVIDENCE_CHARACTERS)
    return f"The tests do not start in the sandbox. {advice}\n{evidence}"


def did_not_start(check: Completed) -> bool:
    """Tell a check that failed for want of a program or a download from one that found a fault."""
    ending = check.output[-_EVIDENCE_CHARACTERS:]
    return check.exit_code in NOT_RUNNABLE_CODES or bool(
        _NOT_INSTALLED.search(ending) or _DOWNLOAD_FAILED.search(ending)
    )


def find_cause(workspace: Workspace, tree: str, output: str) -> StartCause | None:
    """What the sandbox lacks, if the output shows that it lacks something."""
    missing = missing_names(output)
    if missing:
        with workspace.copy(tree) as copy:
            search = _CauseSearch(workspace, copy, tree)
            if cause := next(filter(None, map(search.locate, missing)), None):
                return cause
    if _DOWNLOAD_FAILED.search(output):
        return StartCause(
            "download",
            "The command tries to download something, and the sandbox has no network. Fetch it in a step before "
            "Darner's, and if the command installs as well as tests, give only the tests as `test_command`.",
        )
    if missing:
        return _absent(missing[0])
    if _SERVICE.search(output):
        return StartCause("service", "They connect to a service. Open its port with `sandbox_ports`.")
    return None


def missing_names(output: str) -> list[MissingName]:
    """The modules, programs and files that the output says were not found."""
    text = "\n".join(line[:1000] for line in output.splitlines() if not re.search(r"\bwarn", line, re.IGNORECASE))
    found = (
        MissingName("path" if "/" in name and (kind == "program" or name[0] in "./") else kind, name)
        for kind, patterns in _MISSING.items()
        for pattern in patterns
        for name in re.findall(rf"(?<![^\s'\"`:(]){pattern}", text, re.MULTILINE)
    )
    return list(dict.fromkeys(found))[:_MOST_NAMES]


def _absent(missing: MissingName) -> StartCause:
    """For what is not outside the sandbox either."""
    name = missing.name
    if missing.kind == "module" or "node_modules/" in name or name.startswith("vendor/"):
        return StartCause(
            "dependency", f"`{name}` is not installed. Install the project's dependencies in a step before Darner's."
        )
    if missing.kind == "program":
        return StartCause(
            "program",
            f"The program `{name}` is not installed. Install it in a step before Darner's, or if it is on the machine, "
            "add its folder to `sandbox_path`.",
        )
    return StartCause(
        "file",
        f"`{name}` is missing. If a build makes it, set `build_command`; if it lies outside the repository, add it "
        "to `sandbox_mounts`.",
    )


@dataclass
class _CauseSearch:
    """Compares what a copy sees with what the machine has. It only looks at names, and runs nothing outside."""

    workspace: Workspace
    copy: Copy
    tree: str

    def locate(self, missing: MissingName) -> StartCause | None:
        finders = {"module": self._module, "program": self._program, "path": self._path}
        return next(finders[missing.kind](missing.name), None)

    def _module(self, name: str) -> Iterator[StartCause]:
        top = name if "/" in name else name.partition(".")[0]
        yield from self._withheld(name if "/" in name else name.replace(".", "/"))
        yield from self._withheld(top)
        for venv in self._environments:
            if _has_module(venv.glob("lib/*/site-packages"), top):
                yield self._not_on_path(f"`{top}` is installed", venv / "bin")
        variables = self.copy.environment()
        for folder in ":".join(variables.get(each, "") for each in ("PYTHONPATH", "NODE_PATH")).split(":"):
            if folder.startswith("/") and _has_module([Path(folder)], top):
                yield from self._path(folder)
        own = f"/{name.replace('.', '/')}/__init__.py"
        for path in self.workspace.repo.list_files(self.tree):
            if path.endswith(own) and path.removesuffix(own).rpartition("/")[2] in ("src", "lib", "python"):
                yield StartCause(
                    "dependency",
                    f"`{top}` is the project's own package, and is not installed. Install it in editable mode in a "
                    "step before Darner's.",
                )

    def _program(self, name: str) -> Iterator[StartCause]:
        own = [*(venv / "bin" for venv in self._environments), self._checkout / "node_modules/.bin"]
        for folder in own:
            if os.path.lexists(folder / name):
                yield self._not_on_path(f"`{name}` is", folder)
        if (program := shutil.which(name)) and not self._is_visible(program):
            yield from self._path(program)

    def _path(self, name: str) -> Iterator[StartCause]:
        name = name.removeprefix("file://").removeprefix(f"{self.copy.path}/")
        if not name.startswith("/"):
            yield from self._withheld(re.sub(r"^(?:\.\.?/)+", "", name))
        given = self._checkout / name
        for path in dict.fromkeys([Path(os.path.realpath(given)), Path(os.path.normpath(given))]):
            if not path.is_relative_to(self._checkout) and os.access(path, os.F_OK) and not self._is_visible(str(path)):
                yield StartCause("mount", f"{path} exists on this machine, but not in the sandbox. {_MOUNT_IT}")

    def _withheld(self, name: str) -> Iterator[StartCause]:
        """`name` may lack its suffix and the folders above it, as an import does."""
        for path in self.workspace.withheld:
            is_named = f"/{name}/" in f"/{path}/" or f"/{posixpath.splitext(path)[0]}".endswith(f"/{name}")
            is_within = name.startswith(f"{path}/") and os.path.lexists(self._checkout / name)
            if is_named or is_within:
                why = "it is untracked, or named like a credential"
                yield StartCause("hidden", f"They need {path}, which the sandbox hides: {why}. {_MOUNT_IT}")

    def _not_on_path(self, what: str, folder: Path) -> StartCause:
        place = folder.relative_to(self._checkout)
        return StartCause("path", f"{what} in {place}, which the command does not use. Add that to `sandbox_path`.")

    def _is_visible(self, path: str) -> bool:
        return self.copy.run(f"test -e {shlex.quote(path)}", timeout=20).exit_code == 0

    @property
    def _checkout(self) -> Path:
        return self.workspace.repo.checkout

    @cached_property
    def _environments(self) -> list[Path]:
        """The virtual environments in the checkout, those of tox and nox included."""
        return [
            folder for pattern in ("*", "*/*") for folder in sorted(self._checkout.glob(pattern)) if is_venv(folder)
        ]


def _has_module(folders: Iterable[Path], name: str) -> bool:
    return any(os.path.lexists(folder / f"{name}{suffix}") for folder in folders for suffix in ("", ".py"))
