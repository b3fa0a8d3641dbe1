"""Fixes a red formatter or linter with the repository's own fixer. It is proven like any change, and needs no model."""

import posixpath
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from agent.domain.diagnosis import Failure, RedRun
from agent.domain.plan import Plan, PlannedFile
from agent.domain.proof import Check, ProofKind
from agent.domain.result import Description, Outcome
from agent.errors import BadSettings
from agent.pipeline import judge
from agent.pipeline.planner import stops_at
from agent.pipeline.prepare import try_tests, with_tests
from agent.pipeline.red_ci.fixers import fixers_for, name_of, with_node_programs
from agent.pipeline.run import TaskRun
from agent.pipeline.verdict import Candidate, Ending
from agent.text import listed, truncate

# One fixer's output can be another's complaint.
_MOST_PASSES = 2
_COMMAND_CHARACTERS = 200


def fixers_of(run: TaskRun, failures: Sequence[Failure]) -> list[Check]:
    """List the commands that may fix these failures. A check that edits files as it fails is its own fixer."""
    red_checks = [(failure, failure.check) for failure in failures if failure.check and not failure.id]
    if red_checks and run.settings.fix_command:
        return [Check(command=run.settings.fix_command)]
    as_written = {step.name: step.check for step in run.task.red_run.steps} if run.task.red_run else {}
    read, fixers = partial(run.repo.read, run.task.start), []
    for failure, check in red_checks:
        known = fixers_for(as_written.get(failure.step) or check, failure.message, read)
        fixers += known or ([check] if failure.rewrites else [])
    return fixers


def autofix(run: TaskRun, red: RedRun, check: Check, fixers: Sequence[Check]) -> Ending | None:
    """Run the fixers, and prove what they changed. Returns None if they are not enough."""
    fixing = _Fixing(run, red)
    if not fixing.make_pass(check, fixers, anywhere=True):
        run.warn("fixer", f"Running {_commands(fixers, red)} does not make the check succeed.")
        return None
    # One step's fixer can leave what another step refuses, and CI never reached the later ones.
    for other in (other for step in run.task.red_run.steps for other in step.others) if run.task.red_run else ():
        if its_fixers := fixers_for(other.check, "", partial(run.repo.read, run.task.start)):
            fixing.make_pass(other.check, its_fixers, anywhere=False)
    paths = listed([change.path for change in run.repo.changes(run.task.start, fixing.tree)])
    description = Description(
        title=f"Run {' and '.join(dict.fromkeys(map(name_of, fixing.used)))} on {paths}",
        cause=f"{red.workflow} is red on {red.branch}, because of what the repository's own tools can fix.",
        change=f"Ran {_commands(fixing.used, red)}, and kept what that changed in {paths}. No model took part.",
    )
    return propose(run, fixing.tree, description, ProofKind.RED_CHECK)


def propose(run: TaskRun, tree: str, description: Description, kind: ProofKind) -> Ending | None:
    """Prove and gate a change that no model made. Returns None, with a warning, if it does not pass."""
    paths = [change.path for change in run.repo.changes(run.task.start, tree)]
    plan = Plan(
        understanding=description.cause,
        kind=kind,
        files=[PlannedFile(path=path, why="The fix changes it.") for path in paths],
        approach=description.change,
        steps=[f"{description.title}."],
        verification="The job that failed succeeds.",
    )
    if early := stops_at(run.task, plan):
        run.store.report(plan=plan)
        return early
    if objections := judge.check(_with_tests(run), plan, Candidate(tree, description)).objections:
        run.warn("fixer", f'The fix "{description.title}" is not fit to propose. {objections[0].splitlines()[0]}')
        return None
    run.store.report(plan=plan)
    return Ending(Outcome.PROVEN, "This needed no model. The fix is proven, and passed the gates.")


class _Fixing:
    """Builds up a tree with as little of the fixers' changes as makes each check succeed."""

    def __init__(self, run: TaskRun, red: RedRun) -> None:
        self.tree = run.task.start
        self.used: list[Check] = []
        self._run = run
        self._own = {change.path for change in run.repo.changes(red.base, red.tested)}

    def make_pass(self, check: Check, fixers: Sequence[Check], *, anywhere: bool) -> bool:
        """Without `anywhere`, only the files that the branch or an earlier fixer changed may change."""
        repo = self._run.repo
        passed, complaints, _ = self._execute(self.tree, [check])
        fixed = self.tree
        for _ in range(0 if passed else _MOST_PASSES):
            fixed = self._execute(fixed, fixers)[2]
            changes = repo.changes(self.tree, fixed)
            # A file that a fixer adds may be a cache or a report. It counts only if the check asks for it.
            named = [one.path for one in changes if anywhere and posixpath.basename(one.path) in complaints]
            edited = [one.path for one in changes if one.status == "modified" and (anywhere or one.path in self._own)]
            concerned = sorted({*named, *self._own.intersection(edited)})
            for paths in filter(None, dict.fromkeys([tuple(concerned), tuple(sorted({*named, *edited}))])):
                if self._execute(tree := repo.graft(self.tree, fixed, paths), [check])[0]:
                    self.tree, self.used = tree, [*self.used, *fixers]
                    self._own.update(paths)
                    return True
        return passed and not anywhere

    def _execute(self, tree: str, commands: Sequence[Check]) -> tuple[bool, str, str]:
        """Run commands on a clean copy. Returns whether the last succeeded, its output, and the tree that is left."""
        run = self._run
        with run.services.workspace.copy(tree) as copy:
            for each in commands:
                timeout = min(run.budget.seconds_left / 4, run.settings.test_timeout_seconds)
                done = copy.run(with_node_programs(each.command), folder=each.folder, env=each.env, timeout=timeout)
            return not (done.exit_code or done.timed_out), done.output, copy.snapshot()


def _commands(fixers: Sequence[Check], red: RedRun) -> str:
    """Name the fixers. One that replays the job's steps is named by those that prepare."""
    prepare = [other.check.command for step in red.steps for other in step.before if not other.judges]
    shown = ([line for line in prepare if line in fixer.command] or [fixer.command] for fixer in fixers)
    return listed([f"`{truncate(line, _COMMAND_CHARACTERS)}`" for lines in shown for line in lines])


def _with_tests(run: TaskRun) -> TaskRun:
    """Add the project's suites if they start: a job that only lints has not installed what the tests need."""
    with suppress(BadSettings):
        return with_tests(run, try_tests(run))[0]
    return run
