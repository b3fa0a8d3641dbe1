"""Turns commands that run tests into suites: as they were written, and as the runners that they start."""

import posixpath
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace

from agent.project.builds import BUILT_APART
from agent.project.ci_job import ShellCommand, from_folder, given_lines, in_folder, tasks_for
from agent.project.files import ProjectFiles, below
from agent.project.python_env import activation, source_path
from agent.sandbox.environment import DEFAULTS
from agent.testing.runners.python import FIND_INTERPRETER
from agent.testing.runners.registry import recognise, runners_of
from agent.testing.suites import Suite
from gates.commands.programs import Purpose, script_started_by
from gates.commands.wrappers import LeafCommand

UNKNOWN_RUNNER = "command"

# They would stop the tests from starting, or change the source, for reasons that are not the tests'.
_SKIPPED = (Purpose.CHECK, Purpose.INSTALL, Purpose.FIX, Purpose.PUBLISH)
# These steer an installer or the runner's log. The sandbox has values of its own for them.
_NOT_FOR_TESTS = re.compile(
    r"COLOR|^(?:HOME|PATH|GOPATH|GOPROXY|GOTOOLCHAIN|GITHUB_TOKEN|GH_TOKEN)$|^(?:PIP|UV|TOX|NOX|CIBW|NPM_CONFIG)"
)
_REPORTING = re.compile(r" ?--(?:cov[\w.-]*(?:=\S+)?|reporters?[ =]\S+)")
FOR_REPORTS = re.compile(r"COVERALLS|CODECOV|CODACY|CC_TEST_REPORTER|SONAR")
"""Matches the variables of services that take a coverage report. No step of Darner's sends one."""


def is_readable(command: ShellCommand, files: ProjectFiles) -> bool:
    """Tell whether a command starts a runner whose results Darner can read."""
    return any(runner_of(leaf.text, leaf.folder, files) != UNKNOWN_RUNNER for leaf in command.tests)


def runner_of(command: str, folder: str, files: ProjectFiles) -> str:
    return runners_of(recognise(command, folder, files.read)[1])[0].name


def variables_for_tests(variables: Mapping[str, str]) -> dict[str, str]:
    """Return those of a step's variables that the tests may depend on."""
    own = {name: value for name, value in variables.items() if name != "CI" or value.lower() not in ("true", "1")}
    return {name: value for name, value in own.items() if not (_NOT_FOR_TESTS.search(name) or FOR_REPORTS.match(name))}


def main_commands(commands: Sequence[ShellCommand], files: ProjectFiles) -> list[ShellCommand]:
    """Return the test commands that Darner repeats: each readable one that runs other tests, or else the first."""
    portable = [command for command in commands if command.is_portable]
    return _distinct([command for command in portable if is_readable(command, files)] or portable[:1])


def ways_to_run(commands: Sequence[ShellCommand], files: ProjectFiles) -> list[tuple[Suite, ...]]:
    """Return the sets of suites that would run the same tests as these commands, the most faithful first."""
    wanted = main_commands(commands, files)
    if not wanted:
        return []
    direct = _named([suite for command in wanted for suite in _direct(command, files)])
    if any(leaf.environment for command in wanted for leaf in command.tests):
        # The tool would install into its environment again, and the sandbox has no network.
        return [direct] if direct else []
    written = _named([_as_written(command, files) for command in wanted])
    if not direct or not any(leaf.via for command in wanted for leaf in command.tests):
        return [written]
    if _unread(written) > _unread(direct):
        return [direct, written]
    # Another command in the chain may be red, or need the network.
    chained = any(command.purposes - {Purpose.TEST, *_SKIPPED} for command in wanted)
    unread = any(runner_of(leaf.text, leaf.folder, files) == UNKNOWN_RUNNER for each in wanted for leaf in each.tests)
    unskipped = any(suite.skips and suite.line(files.read) == suite.command for suite in written)
    return [written, direct] if chained or unread or unskipped else [written]


def skips_of(command: ShellCommand) -> tuple[Purpose, ...]:
    """Return what a test command does besides testing and building."""
    return tuple(purpose for purpose in _SKIPPED if purpose in command.purposes)


def environment_setup(command: ShellCommand, folder: str, files: ProjectFiles) -> list[str]:
    """Return the lines, for `folder`, that give Python the environment in which a command's tests run."""
    if not any(leaf.program.ecosystem == "python" or leaf.environment for leaf in command.tests):
        return []
    leaf = command.tests[0]
    tool_folder = next((wrapper.folder for wrapper in leaf.via if wrapper.tool in ("tox", "nox", "hatch")), leaf.folder)
    project = below(files.root, tool_folder)
    own = [activation(leaf.environment, tool_folder, folder)] if leaf.environment else []
    return [*own, FIND_INTERPRETER, *filter(None, [source_path(project, folder, flat=True)])]


def _distinct(commands: Sequence[ShellCommand]) -> list[ShellCommand]:
    """Leave out a command that runs the same tests again, as with other features or another interpreter."""
    kept, seen = [], set[tuple[str, ...]]()
    for command in commands:
        if new := set(map(_tests_of, command.tests)) - seen:
            kept.append(command)
            seen |= new
    return kept


def _tests_of(leaf: LeafCommand) -> tuple[str, ...]:
    """Return what tells one set of tests from another. Only inside a task do the runner's arguments count."""
    words = leaf.call.values[leaf.program.arguments_start :] if leaf.via and not leaf.environment else ()
    return leaf.folder, leaf.program.name, _REPORTING.sub("", " ".join(words)).strip()


def _as_written(command: ShellCommand, files: ProjectFiles) -> Suite:
    folder = command.folder
    text = from_folder(command.text, folder)
    exports = [from_folder(line, folder) for line in command.exports]
    setup = [*_shell_setup(command, folder, files), *exports]
    runner = runner_of(text, folder, files)
    return Suite("", folder, command=text, runner=runner, setup="\n".join(setup), skips=skips_of(command))


def _direct(command: ShellCommand, files: ProjectFiles) -> list[Suite]:
    """Return a suite for each runner that a command starts, with nothing else of what it does but its builds."""
    tests = [
        leaf for leaf in command.tests if not (leaf.environment and leaf.program.name.startswith(leaf.environment.tool))
    ]
    tests = [_without_own_launcher(leaf, files) for leaf in tests]
    readable = [leaf for leaf in tests if runner_of(leaf.text, leaf.folder, files) != UNKNOWN_RUNNER]
    leaves = readable or tests
    unconditional = [leaf for leaf in leaves if not leaf.is_conditional] or leaves[:1]
    # An environment's further commands are alternatives, or run the same tests again.
    chosen = unconditional[:1] if command.tests[0].environment else unconditional
    once = {(leaf.folder, leaf.text): leaf for leaf in chosen}
    before = command.leaves[: command.leaves.index(command.tests[0])]
    builds = tasks_for(
        Purpose.BUILD, [leaf for leaf in command.leaves if leaf in before or leaf.purpose is not Purpose.BUILD]
    )
    is_built_apart = all(leaf.program.ecosystem in ("", *BUILT_APART) for leaf in leaves)
    build = " && ".join(in_folder(text, folder) for folder, text in builds) if is_built_apart else ""
    return [_of_leaf(leaf, command, files, build) for leaf in once.values() if not leaf.folder.startswith(("/", ".."))]


def _without_own_launcher(leaf: LeafCommand, files: ProjectFiles) -> LeafCommand:
    """Return the runner that a script of the project is handed, as in `node bin/wrap.js mocha test`."""
    script = script_started_by(leaf.call)
    if script is None or runner_of(leaf.text, leaf.folder, files) != UNKNOWN_RUNNER:
        return leaf
    rest = " ".join(leaf.call.words[script + 1 :])
    return leaf if runner_of(rest, leaf.folder, files) == UNKNOWN_RUNNER else replace(leaf, text=rest)


def _of_leaf(leaf: LeafCommand, command: ShellCommand, files: ProjectFiles, build: str) -> Suite:
    to_root = [] if leaf.folder == "." else [f"cd {posixpath.relpath('/', '/' + leaf.folder)}"]
    setup = [*_shell_setup(command, leaf.folder, files), *to_root, *leaf_setup(leaf, command)]
    text, runner = from_folder(leaf.text, leaf.folder), runner_of(leaf.text, leaf.folder, files)
    return Suite("", leaf.folder, command=text, runner=runner, setup="\n".join(setup), build=build)


def leaf_setup(leaf: LeafCommand, command: ShellCommand) -> list[str]:
    """Return what the wrappers set up for a command, without the step's own variables."""
    given = given_lines(command.variables)
    return [line for line in leaf.setup if line not in given]


def _shell_setup(command: ShellCommand, folder: str, files: ProjectFiles) -> list[str]:
    """Return the lines that give a command the step's variables, and the environment that it activated."""
    lines = []
    for name, value in variables_for_tests(command.variables).items():
        quoted = '"$PWD"'.join(shlex.quote(part) if part else "" for part in from_folder(value, folder).split("$PWD"))
        # A variable of `sandbox_env` keeps its value, and one of the sandbox's own does not.
        is_given = f'"${name}" != {DEFAULTS[name]}' if name in DEFAULTS else f'-n "${{{name}+set}}"'
        lines.append(f"[ {is_given} ] || export {name}={quoted}")
    for path in command.sourced:
        if "$" not in path and not path.startswith(("/", "..", "~")):
            script = shlex.quote("./" + posixpath.relpath(f"/{path}", f"/{folder}"))
            lines.append(f"[ ! -f {script} ] || . {script}")
    return [*lines, *environment_setup(command, folder, files)]


def _named(suites: Sequence[Suite]) -> tuple[Suite, ...]:
    """Name suites as detected ones are, and by their commands where that would not tell them apart."""
    runners = ["tests" if suite.runner == UNKNOWN_RUNNER else suite.runner for suite in suites]
    names = [run if each.folder == "." else f"{each.folder} ({run})" for each, run in zip(suites, runners, strict=True)]
    return tuple(
        replace(suite, name=name if names.count(name) == 1 else f"{name}: {suite.command}")
        for suite, name in zip(suites, names, strict=True)
    )


def _unread(suites: Sequence[Suite]) -> bool:
    return any(suite.runner == UNKNOWN_RUNNER for suite in suites)
