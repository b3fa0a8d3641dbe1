"""Tries a recipe's guesses in the sandbox, and keeps the one with the most complete report."""

import math
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from agent.config.settings import Settings
from agent.journal.events import Notice
from agent.journal.log import Journal
from agent.project.causes import did_not_start, find_cause
from agent.project.checks import with_project_programs
from agent.project.cutoff import OVERTIME, Cutoff, IsSlow
from agent.project.read import read_recipe
from agent.project.recipe import Origin, ProjectRecipe, RecipeCheck, SuiteCandidate
from agent.testing.exit_code import EXIT_CODE, judge_whole, may_lack_report, takes_files
from agent.testing.journal_entry import journal_entry
from agent.testing.result import NOT_RUNNABLE_CODES, RunState, SuiteRun, worst
from agent.testing.run import build, inferred_build, run_suite
from agent.testing.suites import Suite
from agent.workspace.copy import Copy
from agent.workspace.workspace import Workspace

QUICK_SECONDS = 30
"""Long enough to see that a command runs tests, for a caller that has no use for their results."""

COMPILE_SECONDS = 120
"""How long a runner that compiles may take to reach its first test."""

_MOST_CANDIDATES = 4
_AWAITING_REPORT = (
    "Only the end of the test command can show whether it writes a report, so Darner waits up to {minutes} min. "
    "If it writes one, `test_reports` or `{{junit}}` in `test_command` saves this wait."
)


@dataclass(frozen=True)
class TriedRecipe:
    """A recipe, and the way to run its tests that worked best."""

    recipe: ProjectRecipe
    tree: str
    suites: Sequence[Suite]
    origin: Origin
    runs: Mapping[str, SuiteRun] = field(default_factory=dict)
    """Each suite's whole run on `tree`, by name. Empty if there was nothing to choose, or the build failed."""
    set_up_seconds: float = 0.0
    left_out: Sequence[str] = ()
    """A sentence for each suite or build that was found and does not work here."""
    dead_suites: Sequence[Suite] = ()
    """The suites that were left out because they do not start."""
    passed_over: Sequence[tuple[SuiteCandidate, str]] = ()
    """The other candidates that were tried, and what came of each."""

    @property
    def passed(self) -> int:
        return sum(run.passed for run in self.runs.values())

    @property
    def by_exit_code(self) -> bool:
        return any(suite.runner == EXIT_CODE for suite in self.suites)


def try_recipe(
    workspace: Workspace,
    settings: Settings,
    tree: str,
    *,
    trusted: str | None = None,
    journal: Journal | None = None,
    seconds: float = math.inf,
    run_seconds: float = QUICK_SECONDS,
    always: bool = False,
    is_slow: IsSlow | None = None,
) -> TriedRecipe:
    """How to build and test `tree`, with the workflows of the `trusted` commit. Raises BadSettings if it has no tests.

    `seconds` is the time for everything, and `run_seconds` for each candidate. With only one possible answer nothing
    is run, unless `always`. If no candidate works the best is still returned, and its runs say why. A first
    candidate that works so far is accepted as soon as it `is_slow`.
    """
    recipe = read_recipe(workspace.repo, tree, settings, trusted=trusted)
    first = recipe.suites
    trial = _RecipeTrial(workspace, settings, recipe, tree, journal or Journal(), seconds, run_seconds)
    if not (always or len(recipe.candidates) > 1 or _is_in_doubt(recipe.candidates[0], settings)):
        return TriedRecipe(recipe, tree, first, recipe.candidates[0].origin)
    attempts: list[tuple[SuiteCandidate, TriedRecipe]] = []
    for candidate in recipe.candidates[:_MOST_CANDIDATES]:
        # Runs that will be compared must have had the same time.
        is_alone = not attempts and len(candidate.suites) == 1
        may_be_red = not candidate.preferred or len(recipe.candidates) == 1
        cutoff = Cutoff(is_slow, may_be_red) if is_slow and is_alone else None
        attempts.append((candidate, tried := trial.attempt(candidate, cutoff)))
        if _is_good_enough(candidate, tried) or not tried.runs or not trial.seconds_left:
            break
    best = max((tried for _, tried in attempts), key=_completeness)
    others = [(candidate, _summary(tried)) for candidate, tried in attempts if tried is not best]
    best = replace(best, passed_over=others)
    may_leave_out = best.origin.kind != "settings" and settings.proof_scope != "full"
    return _without_dead_suites(workspace, best) if may_leave_out else best


def try_checks(workspace: Workspace, settings: Settings, tried: TriedRecipe) -> list[tuple[RecipeCheck, str | None]]:
    """Each of the recipe's checks, with the reason to leave it out if it cannot start or is red already."""
    if not tried.recipe.checks:
        return []
    results = []
    with workspace.copy(tried.tree) as copy:
        build(copy, tried.suites, settings)  # If that fails and matters, the check says so.
        as_built = copy.snapshot()
        for found in tried.recipe.checks:
            results.append((found, _why_left_out(workspace, settings, tried.tree, copy, found)))
            copy.restore(as_built)
    return results


def _why_left_out(workspace: Workspace, settings: Settings, tree: str, copy: Copy, found: RecipeCheck) -> str | None:
    check, command = found.check, with_project_programs(found.check.command)
    done = copy.run(command, folder=check.folder, env=check.env, timeout=settings.test_timeout_seconds)
    if done.timed_out or done.limit:
        return f"It was cut off after {done.seconds:.0f} s."
    if not done.exit_code:
        return None
    if not did_not_start(done):
        return f"It fails already, with exit code {done.exit_code}."
    cause = find_cause(workspace, tree, done.output)
    return f"It did not start. {cause.advice if cause else ''}".strip()


class _RecipeTrial:
    def __init__(
        self,
        workspace: Workspace,
        settings: Settings,
        recipe: ProjectRecipe,
        tree: str,
        journal: Journal,
        seconds: float,
        run_seconds: float,
    ) -> None:
        # Why each guessed build that failed is left out.
        self._failed_builds: dict[str, str] = {}
        self._workspace = workspace
        self._settings = settings
        self._recipe = recipe
        self._tree = tree
        self._journal = journal
        self._deadline = time.monotonic() + seconds
        self._run_seconds = run_seconds

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def attempt(self, candidate: SuiteCandidate, cutoff: Cutoff | None) -> TriedRecipe:
        """Builds a clean copy and runs the candidate's suites. A guessed build that fails is dropped for good."""
        guessed = "" if self._settings.build_command else inferred_build(candidate.suites)
        left_out = [self._failed_builds[guessed]] if guessed in self._failed_builds else []
        suites = [replace(suite, build="") if left_out else suite for suite in candidate.suites]
        tried = TriedRecipe(self._recipe, self._tree, suites, candidate.origin, left_out=left_out)
        started = time.monotonic()
        with self._workspace.copy(self._tree, keep_caches=True) as copy:
            built = build(copy, suites, self._settings, timeout=max(self.seconds_left, 1))
            if built is None or not (built.exit_code or built.timed_out):
                tried = replace(tried, set_up_seconds=time.monotonic() - started)
                results = [self._run(copy, suite, cutoff) for suite in suites]
                runs = {suite.name: run for suite, run in results}
                return replace(tried, suites=[suite for suite, _ in results], runs=runs)
        if left_out or not guessed:
            return tried
        cause = find_cause(self._workspace, self._tree, built.output)
        how = "was cut off" if built.timed_out else f"exits with code {built.exit_code}"
        advice = cause.advice if cause else "If the tests need a build, set `build_command`."
        self._failed_builds[guessed] = f"The build `{guessed}` was left out: it {how} in the sandbox. {advice}"
        return self.attempt(candidate, cutoff)

    def _run(self, copy: Copy, suite: Suite, cutoff: Cutoff | None) -> tuple[Suite, SuiteRun]:
        """The suite's run, and the suite as it is to be judged from now on."""
        run = self._run_until_started(copy, suite, cutoff)
        if may_lack_report(suite):
            patience = min(self.seconds_left / 3, self._settings.test_timeout_seconds)
            if run.completed.timed_out and not run.report.cases and patience > self._run_seconds:
                text = _AWAITING_REPORT.format(minutes=math.ceil(patience / 60))
                self._journal.append(Notice(topic="progress", text=text))
                run = self._run_for(copy, suite, patience)
            if self._gave_no_report(run):
                suite = replace(suite, runner=EXIT_CODE)
                by_file = takes_files(suite)
                run = self._run_for(copy, suite, self._run_seconds) if by_file else judge_whole(suite, run.completed)
        self._journal.append(journal_entry("base", suite.name, [], run))
        return suite, run

    def _run_until_started(self, copy: Copy, suite: Suite, cutoff: Cutoff | None) -> SuiteRun:
        """Give a runner that is still compiling ever more time. What it has compiled stays in the copy."""
        seconds = self._run_seconds
        while True:
            run = self._run_for(copy, suite, seconds, cutoff)
            is_compiling = suite.compiles and run.completed.timed_out and not run.report.cases
            if not is_compiling or seconds >= min(COMPILE_SECONDS, self.seconds_left):
                return run
            seconds *= 2

    def _run_for(self, copy: Copy, suite: Suite, seconds: float, cutoff: Cutoff | None = None) -> SuiteRun:
        timeout = max(min(seconds * OVERTIME if cutoff else seconds, self.seconds_left), 0.1)
        with cutoff.watching(copy, suite, seconds) if cutoff else nullcontext() as on_start:
            return run_suite(copy, suite, self._settings, timeout=timeout, on_start=on_start)

    def _gave_no_report(self, run: SuiteRun) -> bool:
        """Whether the command ran without reporting, as opposed to not starting."""
        done = run.completed
        if run.report.cases or run.state is RunState.CUT_OFF or done.exit_code in NOT_RUNNABLE_CODES:
            return False
        return not done.exit_code or find_cause(self._workspace, self._tree, done.output) is None


def _is_in_doubt(candidate: SuiteCandidate, settings: Settings) -> bool:
    """Whether a run could change how its suites are judged, or leave out one of them or their build."""
    suites = candidate.suites
    has_guessed_build = not settings.build_command and bool(inferred_build(suites))
    has_guessed_suites = len(suites) > 1 and candidate.origin.kind != "settings"
    return has_guessed_build or has_guessed_suites or any(map(may_lack_report, suites))


def _works(run: SuiteRun) -> bool:
    """It got to its end with most tests passing, or is merely slow."""
    if run.state is RunState.CUT_OFF:
        return run.completed.timed_out and run.passed >= len(run.report.failures)
    return run.state.is_complete and run.passed >= max(len(run.report.failures), 1)


def _is_complete(tried: TriedRecipe) -> bool:
    return bool(tried.runs) and all(map(_works, tried.runs.values())) and not tried.by_exit_code


def _is_good_enough(candidate: SuiteCandidate, tried: TriedRecipe) -> bool:
    """The usual command may be red only for want of what CI gives it, so then CI's own is tried too."""
    is_red = any(run.report.failures for run in tried.runs.values())
    return _is_complete(tried) and not _has_stray_failure(tried) and not (candidate.preferred and is_red)


def _has_stray_failure(tried: TriedRecipe) -> bool:
    """Whether a command is red though no test is, as when a script ends with an audit that needs the network."""
    return any(run.state is RunState.FAILED and not run.report.failures for run in tried.runs.values())


def _completeness(tried: TriedRecipe) -> tuple[bool, bool, bool, int, bool]:
    """Of equals, the first candidate wins."""
    runs = tried.runs.values()
    started = [run for run in runs if run.state is not RunState.NOT_STARTED]
    all_work = bool(started) and all(map(_works, started))
    return _is_complete(tried), all_work, bool(started), tried.passed, not _has_stray_failure(tried)


def _summary(tried: TriedRecipe) -> str:
    if tried.by_exit_code:
        return "It gave no report."
    state = worst([run.state for run in tried.runs.values()])
    return f"{tried.passed:,} of its tests passed." if state.is_complete else f"It {state}."


def _without_dead_suites(workspace: Workspace, tried: TriedRecipe) -> TriedRecipe:
    """A suite that Darner guessed and that does not start must not keep the others from proving anything."""
    runs = {name: run for name, run in tried.runs.items() if run.state is not RunState.NOT_STARTED}
    if not runs:
        return tried
    dead = [suite for suite in tried.suites if suite.name not in runs and not tried.runs[suite.name].found_no_tests]
    notes = []
    for suite in dead:
        cause = find_cause(workspace, tried.tree, _evidence(tried.runs[suite.name]))
        notes.append(
            f"The suite `{suite.name}` was left out: it does not start. {cause.advice if cause else ''}".strip()
        )
    kept = [suite for suite in tried.suites if suite.name in runs]
    return replace(tried, suites=kept, runs=runs, dead_suites=dead, left_out=[*tried.left_out, *notes])


def _evidence(run: SuiteRun) -> str:
    return "\n".join(case.message for case in run.report.failures) or run.completed.output
