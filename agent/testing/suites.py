"""Finds a repository's test suites, from its settings or else from its files."""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from pathspec import GitIgnoreSpec

from agent.config.settings import Settings
from agent.config.testing import SuiteKeys
from agent.errors import BadSettings
from agent.testing.runners.base import Folder, Runner
from agent.testing.runners.javascript import script_command
from agent.testing.runners.python import FIND_INTERPRETER, MANIFESTS
from agent.testing.runners.registry import RUNNERS, recognise, runners_of
from agent.testing.shell import word_set
from agent.workspace.repository import Repository
from gates.grammars import language_of
from gates.paths import is_test_file

_OTHER_MANIFESTS = {"package.json", "go.mod", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts"}
_NOT_PROJECTS = word_set(
    "node_modules vendor third_party example examples sample samples demo doc docs test tests testdata fixtures "
    "__fixtures__ template templates benchmark benchmarks fuzz e2e"
)
_ECOSYSTEMS = {"typescript": "javascript", "tsx": "javascript", "java": "jvm", "kotlin": "jvm"}
_MAX_DEPTH = 3


@dataclass(frozen=True)
class Suite:
    name: str
    folder: str = "."
    paths: tuple[str, ...] = ()
    """Patterns for the files that concern it; empty for everything in `folder`."""
    command: str = ""
    reports: tuple[str, ...] = ()
    runner: str = "command"
    """The name of the runner that `command` starts, or "command" for one that Darner does not know."""
    setup: str = ""
    """Shell lines that go before a command which Darner chose itself."""

    def covers(self, path: str) -> bool:
        if self.paths and GitIgnoreSpec.from_lines(self.paths).match_file(path):
            return True
        return self.contains(path) and not (self.paths and self.folder == ".")

    def contains(self, path: str) -> bool:
        return self.folder == "." or f"{path}/".startswith(f"{self.folder}/")


def find_suites(repo: Repository, tree: str, settings: Settings) -> list[Suite]:
    root = Folder(".", frozenset(repo.list_files(tree)), cache(lambda path: repo.read(tree, posixpath.normpath(path))))
    if settings.test_command and settings.test_command.strip():
        return [
            _configured(SuiteKeys(name="tests", command=settings.test_command, reports=settings.test_reports), root)
        ]
    if settings.suites:
        return [_configured(keys, root) for keys in settings.suites]
    found = detect_suites(root)
    # A package.json beside a project in another language often serves tooling that CI never installs.
    installed = [suite for suite in found if suite.runner not in ("jest", "vitest") or _has_packages(repo, suite)]
    if not found:
        raise BadSettings(
            "Found no tests that Darner knows how to run. Give the command that runs them as `test_command` "
            "(--test-command), with {junit} where it takes the path of a JUnit report."
        )
    return [replace(suite, reports=settings.test_reports) for suite in installed or found]


def suites_for(suites: Sequence[Suite], paths: Iterable[str]) -> list[Suite]:
    """The suites that these files concern. A file that none claims may concern any."""
    owners = [_owners(suites, path) or suites for path in paths]
    return [suite for suite in suites if any(suite in each for each in owners)]


def detect_suites(root: Folder) -> list[Suite]:
    """For each language, the outermost projects that have tests."""
    projects = _project_folders(root)
    python_below = not set(MANIFESTS) & root.files and any(set(MANIFESTS) & folder.files for folder in projects)
    found: list[tuple[str, Suite]] = []
    for folder in projects:
        for runner in RUNNERS:
            # An outer project runs the tests of those inside it, except in Go, where a module stops at the next.
            outer = (suite for ecosystem, suite in found if ecosystem == runner.ecosystem != "go")
            if any(suite.contains(folder.path) for suite in outer):
                continue
            if (
                runner.ecosystem == "python"
                and not set(MANIFESTS) & folder.files
                and (folder.path != "." or python_below)
            ):
                continue
            if suite := _detected(runner, folder):
                found.append((runner.ecosystem, suite))
    if not found and (command := script_command(root)):
        return [Suite("tests", command=command)]
    return [suite for _, suite in found]


def _detected(runner: Runner, folder: Folder) -> Suite | None:
    command = runner.detect(folder)
    name = runner.name if folder.path == "." else f"{folder.path} ({runner.name})"
    setup = FIND_INTERPRETER if runner.ecosystem == "python" else ""
    return Suite(name, folder.path, command=command, runner=runner.name, setup=setup) if command else None


def _configured(keys: SuiteKeys, root: Folder) -> Suite:
    folder = _below(root, keys.folder)
    if not folder.files and keys.folder != ".":
        raise BadSettings(
            f"The suite {keys.name!r} has `folder: {keys.folder}`, but the repository has no such folder."
        )
    if keys.command:
        runner = runners_of(recognise(keys.command, keys.folder, root.read)[1])[0]
        return Suite(keys.name, keys.folder, keys.paths, keys.command, keys.reports, runner.name)
    detected = next(filter(None, (_detected(runner, folder) for runner in RUNNERS)), None)
    if detected is None:
        raise BadSettings(f"Found no tests to run in {keys.folder}. Give the suite {keys.name!r} a `command`.")
    return replace(detected, name=keys.name, paths=keys.paths, reports=keys.reports)


def _project_folders(root: Folder) -> list[Folder]:
    manifests = {*MANIFESTS, *_OTHER_MANIFESTS}
    paths = {posixpath.dirname(path) for path in root.files if posixpath.basename(path) in manifests} - {""}
    wanted = [
        path
        for path in paths
        if path.count("/") < _MAX_DEPTH
        and not any(part in _NOT_PROJECTS or part.startswith(".") for part in path.split("/"))
    ]
    return [root, *(_below(root, path) for path in sorted(wanted))]


def _below(root: Folder, path: str) -> Folder:
    if path == ".":
        return root
    files = frozenset(file.removeprefix(f"{path}/") for file in root.files if file.startswith(f"{path}/"))
    return Folder(path, files, root.read)


def _owners(suites: Sequence[Suite], path: str) -> list[Suite]:
    covering = [suite for suite in suites if suite.covers(path)]
    if not is_test_file(path):
        return covering
    # Source may serve a suite in another language, but a test file belongs to one runner.
    language = language_of(path) or ""
    ecosystem = _ECOSYSTEMS.get(language, language)
    return [suite for suite in covering if suite.paths or _ecosystem(suite) in (ecosystem, "any")] or covering


def _ecosystem(suite: Suite) -> str:
    return next((runner.ecosystem for runner in RUNNERS if runner.name == suite.runner), "any")


def _has_packages(repo: Repository, suite: Suite) -> bool:
    return any((repo.checkout / path).exists() for path in (f"{suite.folder}/node_modules", "node_modules", ".pnp.cjs"))
