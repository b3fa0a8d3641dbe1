"""Finds the test suites that a repository's files imply."""

import posixpath
from dataclasses import replace

from agent.config.testing import SuiteKeys
from agent.errors import BadSettings
from agent.project.files import below, is_own_project
from agent.testing.runners.base import Folder, Runner
from agent.testing.runners.javascript import script_command
from agent.testing.runners.python import FIND_INTERPRETER, MANIFESTS
from agent.testing.runners.registry import RUNNERS, recognise, runners_of
from agent.testing.suites import Suite
from gates.commands.shell import word_set

_OTHER_MANIFESTS = word_set(
    "package.json deno.json go.mod Cargo.toml pom.xml build.gradle build.gradle.kts Gemfile composer.json"
)
_MAX_DEPTH = 3


def detect_suites(root: Folder) -> list[Suite]:
    """Return, for each language, the outermost projects that have tests."""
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
    """Return the suite that settings describe. Without a command, it is the one that its folder's files imply."""
    folder = below(root, keys.folder)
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
    wanted = [path for path in paths if path.count("/") < _MAX_DEPTH and is_own_project(path)]
    return [root, *(below(root, path) for path in sorted(wanted))]
