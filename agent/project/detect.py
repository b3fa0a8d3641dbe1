"""Finds the test suites that a repository's files imply."""

import posixpath
from dataclasses import replace

from agent.config.testing import SuiteKeys
from agent.errors import BadSettings
from agent.testing.runners.base import Folder, Runner
from agent.testing.runners.javascript import script_command
from agent.testing.runners.python import FIND_INTERPRETER, MANIFESTS
from agent.testing.runners.registry import RUNNERS, recognise, runners_of
from agent.testing.suites import Suite
from agent.workspace.repository import Repository
from gates.commands.shell import word_set

_OTHER_MANIFESTS = {"package.json", "go.mod", "Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts"}
_NOT_PROJECTS = word_set(
    "node_modules vendor third_party example examples sample samples demo doc docs test tests testdata fixtures "
    "__fixtures__ template templates benchmark benchmarks fuzz e2e"
)
_MAX_DEPTH = 3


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


def configured_suite(keys: SuiteKeys, root: Folder) -> Suite:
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


def has_packages(repo: Repository, suite: Suite) -> bool:
    return any((repo.checkout / path).exists() for path in (f"{suite.folder}/node_modules", "node_modules", ".pnp.cjs"))
