"""Fixes a red formatter or linter with the repository's own fixer. It is proven like any change, and needs no model."""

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
from agent.text import listed
from agent.workspace.copy import Copy

# One fixer's output can be another's complaint.
_MOST_PASSES = 2


def fixers_of(run: TaskRun, failures: Sequence[Failure]) -> list[Check]:
    red_checks = [(failure.check, failure.message) for failure in failures if failure.check and not failure.id]
    if red_checks and run.settings.fix_command:
        return [Check(command=run.settings.fix_command)]
    read = partial(run.repo.read, run.task.start)
    return [fixer for check, output in red_checks for fixer in fixers_for(check, output, read)]


def autofix(run: TaskRun, red: RedRun, check: Check, fixers: Sequence[Check]) -> Ending | None:
    """Run the fixers, and prove what they changed. Returns None if they are not enough."""
    commands = listed([f"`{fixer.command}`" for fixer in fixers])
    with run.services.workspace.copy(run.task.start) as copy:
        tree = _fixed_tree(run, red, copy, check, fixers)
    if tree is None:
        run.warn("fixer", f"Running {commands} does not make the check succeed.")
        return None
    paths = [change.path for change in run.repo.changes(run.task.start, tree)]
    description = Description(
        title=f"Run {' and '.join(dict.fromkeys(map(name_of, fixers)))} on {listed(paths)}",
        cause=f"{red.workflow} is red on {red.branch}, because of what the repository's own fixer can mend.",
        change=f"Ran {commands}, and kept what that changed in {listed(paths)}. No model took part.",
    )
    plan = Plan(
        understanding=description.cause,
        kind=ProofKind.RED_CHECK,
        files=[PlannedFile(path=path, why="The fixer changes it.") for path in paths],
        approach=f"Run {commands}.",
        steps=[f"Run `{fixer.command}`." for fixer in fixers],
        verification=f"`{check.command}` succeeds.",
    )
    if early := stops_at(run.task, plan):
        run.store.report(plan=plan)
        return early
    if objections := judge.check(_with_tests(run), plan, Candidate(tree, description)).objections:
        run.warn("fixer", f"What {commands} changed is not fit to propose. {objections[0]}")
        return None
    run.store.report(plan=plan)
    return Ending(Outcome.PROVEN, "The repository's own fixer mended it. That is proven, and passed the gates.")


def _fixed_tree(run: TaskRun, red: RedRun, copy: Copy, check: Check, fixers: Sequence[Check]) -> str | None:
    """Find the tree with the least of the fixers' changes that makes the check succeed."""
    repo, start = run.repo, run.task.start

    def execute(command: Check) -> tuple[bool, str]:
        timeout = min(run.budget.seconds_left / 4, run.settings.test_timeout_seconds)
        done = copy.run(with_node_programs(command.command), folder=command.folder, env=command.env, timeout=timeout)
        return not (done.exit_code or done.timed_out), done.output

    _, complaints = execute(check)
    own = {change.path for change in repo.changes(red.base, red.tested)}
    for _ in range(_MOST_PASSES):
        for fixer in fixers:
            execute(fixer)
        fixed = copy.snapshot()
        edited = [change.path for change in repo.changes(start, fixed) if change.status == "modified"]
        concerned = [path for path in edited if path in own or path.rpartition("/")[2] in complaints]
        for paths in filter(None, dict.fromkeys([tuple(concerned), tuple(edited)])):
            copy.restore(tree := repo.graft(start, fixed, paths))
            if execute(check)[0]:
                return tree
    return None


def _with_tests(run: TaskRun) -> TaskRun:
    """Add the project's suites if they start: a job that only lints has not installed what the tests need."""
    with suppress(BadSettings):
        return with_tests(run, try_tests(run))[0]
    return run
