"""The ways to run a project's tests, ranked: its usual command, what CI runs, and what its manifests offer."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from agent.project.ci_job import CiJob, ShellCommand, commands_of
from agent.project.detect import detect_suites
from agent.project.files import ProjectFiles, below
from agent.project.job_tests import UNKNOWN_RUNNER, skips_of, ways_to_run
from agent.project.manifest_install import needs_tox
from agent.project.manifests import usual_commands
from agent.project.python_env import activation, source_path
from agent.project.recipe import Origin, SuiteCandidate
from agent.testing.runners.javascript import JavaScriptRunner
from agent.testing.runners.registry import RUNNERS
from agent.testing.suites import Suite
from gates.commands.shell import word_set
from gates.paths import is_test_file

MOST_CANDIDATES = 5
FILES = Origin("manifest", "the project's files")

# Repositories without settings rely on these runners being found from their files, whatever CI runs.
_FOUND_FIRST = word_set("pytest unittest jest vitest node:test maven gradle") | {"go test", "cargo test"}
# With these, each job of a matrix runs only a share of the tests.
_ONE_SHARD = re.compile(r"(?<!\S)--(?:shard|shard-id|splits|partition|test-shard|test-group)[ =]")


def detected_suites(files: ProjectFiles, tested: set[str], has_packages: Callable[[str], bool]) -> list[Suite]:
    """Return the suites that the files imply, without those that only serve the project's tooling.

    `tested` has the ecosystems whose tests CI runs. `has_packages` tells whether a folder's packages are installed.
    """
    found = detect_suites(files.root)
    wanted = [
        suite
        for suite in found
        if (suite.ecosystem in (files.main_ecosystem, *tested) or _is_found_first(suite, files))
        and (suite.ecosystem != "javascript" or suite.runner == "node:test" or has_packages(suite.folder))
    ]
    return [_completed(suite, files) for suite in wanted or found]


def rank_candidates(
    files: ProjectFiles, job: CiJob | None, detected: Sequence[Suite], *, has_environment: bool
) -> list[SuiteCandidate]:
    """Return every distinct way to run the tests, the best first.

    `has_environment` says that tox, nox or hatch has built one. Outside it the usual command may well start, and
    skip the tests whose packages are missing.
    """
    tested = job.ecosystems if job else set()
    main = tuple(suite for suite in detected if suite.ecosystem in (tested or {files.main_ecosystem}))
    is_usual = any(suite.runner in _FOUND_FIRST for suite in (main if tested else detected))
    usual = [SuiteCandidate(tuple(detected), FILES, preferred=is_usual)] if detected else []
    from_ci = list(_from_job(job, files, detected)) if job else []
    inside = _in_environment(job.test_commands, detected) if job and has_environment and not job.uses_artifacts else []
    from_tox = [] if from_ci or inside else _from_tox(files, detected)
    inside += from_tox if has_environment else []
    ranked = [*usual, *from_ci] if is_usual and not inside else [*from_ci, *inside, *usual]
    ranked += [SuiteCandidate(main, FILES)] if main else []
    ranked += [*from_tox, *_from_manifests(files, main or detected)]
    if not any(map(is_read, ranked)):
        ranked += _behind_the_script(files)
    distinct: dict[object, SuiteCandidate] = {}
    for candidate in ranked:
        distinct.setdefault(tuple(_identity(suite, files) for suite in candidate.suites), candidate)
    # A command that reports nothing is the last resort.
    return sorted(distinct.values(), key=lambda candidate: not is_read(candidate))[:MOST_CANDIDATES]


def is_read(candidate: SuiteCandidate) -> bool:
    """Tell whether Darner can read the results of any of a candidate's suites."""
    return any(suite.runner != UNKNOWN_RUNNER for suite in candidate.suites)


def commands_of_suite(suite: Suite, files: ProjectFiles) -> list[ShellCommand]:
    return commands_of(suite.command, suite.folder, files, {})


def _is_found_first(suite: Suite, files: ProjectFiles) -> bool:
    """A Gradle or Maven file with no test below it only packages a project of another language."""
    has_tests = suite.ecosystem != "jvm" or any(map(is_test_file, below(files.root, suite.folder).files))
    return suite.runner in _FOUND_FIRST and has_tests


def _identity(suite: Suite, files: ProjectFiles) -> tuple[object, ...]:
    """Return what a suite runs in the end, which is the same for `npm test` and `npm run test`."""
    leaves = [leaf for leaf in files.follow(suite.command, suite.folder) if leaf.purpose not in suite.skips]
    return suite.runner, suite.setup, tuple(leaf.line for leaf in leaves)


def _completed(suite: Suite, files: ProjectFiles) -> Suite:
    """Leave out the checks that a detected command chains, and make it import the tree's own code."""
    skips = [purpose for command in commands_of_suite(suite, files) for purpose in skips_of(command)]
    source = (
        source_path(below(files.root, suite.folder), suite.folder, flat=False) if suite.ecosystem == "python" else ""
    )
    return replace(suite, skips=tuple(dict.fromkeys(skips)), setup="\n".join(filter(None, [suite.setup, source])))


def _from_job(job: CiJob, files: ProjectFiles, detected: Sequence[Suite]) -> Iterator[SuiteCandidate]:
    if job.uses_artifacts and any(command.tests[0].environment for command in job.test_commands):
        return  # The workflow builds no such environment.
    # Another job runs these, so they belong beside this one's.
    others = tuple(suite for suite in detected if job.ecosystems and suite.ecosystem not in (*job.ecosystems, "any"))
    for suites in ways_to_run(job.test_commands, files):
        if any(_ONE_SHARD.search(leaf.text) for each in suites for leaf in files.follow(each.command, each.folder)):
            continue
        yield from ([SuiteCandidate((*suites, *others), job.origin)] if others else [])
        yield SuiteCandidate(suites, job.origin)


def _in_environment(commands: Sequence[ShellCommand], detected: Sequence[Suite]) -> list[SuiteCandidate]:
    """Return the detected suites in the environment of tox, nox or hatch, whose own commands may be unclear."""
    if not commands or not (environment := commands[0].tests[0].environment):
        return []
    folder = commands[0].folder
    own = [suite for suite in detected if (suite.ecosystem, suite.folder) == ("python", folder)]
    line = activation(environment, folder, folder)
    suites = (replace(suite, setup=f"{line}\n{suite.setup}") if suite in own else suite for suite in detected)
    return [SuiteCandidate(tuple(suites), FILES)] if own else []


def _from_tox(files: ProjectFiles, detected: Sequence[Suite]) -> list[SuiteCandidate]:
    """Return the ways to test in the environment that tox builds where the manifests decide the install."""
    if not needs_tox(files.root):
        return []
    commands = [each for each in commands_of("tox run -e py", ".", files, {}) if each.tests]
    own = [SuiteCandidate(suites, Origin("manifest", "tox.ini")) for suites in ways_to_run(commands, files)]
    return [*own, *_in_environment(commands, detected)]


def _from_manifests(files: ProjectFiles, detected: Sequence[Suite]) -> Iterator[SuiteCandidate]:
    """Yield what the scripts and targets at the top of the tree would run."""
    for name in sorted(path for path in files.paths if "/" not in path):
        commands = [each for each in commands_of(usual_commands(files.root, name).test, ".", files, {}) if each.tests]
        ecosystems = {leaf.program.ecosystem for command in commands for leaf in command.tests} - {""}
        if detected and ecosystems and not ecosystems & {"any", *(suite.ecosystem for suite in detected)}:
            continue
        is_plain = not any(leaf.via and not leaf.environment for command in commands for leaf in command.tests)
        if not (detected and is_plain):
            yield from (SuiteCandidate(suites, Origin("manifest", name)) for suites in ways_to_run(commands, files))


def _behind_the_script(files: ProjectFiles) -> Iterator[SuiteCandidate]:
    """Yield the runners that a package has, for one whose test script hides them in a tool of its own."""
    for runner in RUNNERS:
        if isinstance(runner, JavaScriptRunner) and runner.is_set_up(files.root):
            yield SuiteCandidate((Suite(runner.name, command=runner.direct_command, runner=runner.name),), FILES)
