"""Picks the best of several attempts: by proof and gates, then by each other's tests, then by the reviewer."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import permutations

from pydantic import Field

from agent.domain.plan import Plan
from agent.domain.result import Outcome
from agent.journal.events import Notice
from agent.pipeline import briefing
from agent.pipeline.agent_loop.agent import Agent, AgentSpec
from agent.pipeline.checkpoint import PartReport
from agent.pipeline.coder import Assignment
from agent.pipeline.judge import check
from agent.pipeline.parallel.parts import Part
from agent.pipeline.reviewer import describe_proof
from agent.pipeline.run import TaskRun
from agent.pipeline.verdict import Candidate, StopRun, Verdict, describe_finding
from agent.safety.untrusted import as_data
from agent.testing.report import Case
from agent.testing.run import run_suite
from agent.testing.suites import suites_for
from agent.tools.catalog import READING
from agent.tools.cutting import cut_line, cut_list, cut_middle
from agent.tools.tool import Tool, ToolContext, ToolError
from agent.tools.working_copy import WorkingCopy
from gates.paths import is_test_file, is_test_support

ALL_DIFFS_CHARACTERS = 100_000


class Choose(Tool):
    """Name the attempt that a maintainer would most want to merge."""

    name = "choose"
    ends_work = True

    attempt: str
    """Its name, such as `attempt-2`."""
    reason: str = Field(min_length=1)


def pick_best(run: TaskRun, plan: Plan, reports: Mapping[Part, PartReport]) -> Assignment:
    verdicts = {
        part.name: check(run, plan, Candidate(report.tree, report.description))
        for part, report in reports.items()
        if report.tree and report.description
    }
    if not verdicts:
        return _without_a_candidate(list(reports.values()))
    best = max(verdict.standing for verdict in verdicts.values())
    # The same tree from two attempts is one survivor.
    names = {verdict.candidate.tree: name for name, verdict in reversed(verdicts.items()) if verdict.standing == best}
    survivors = {name: verdicts[name] for name in verdicts if name in names.values()}
    winner, reason = next(iter(survivors)), "No other came further."
    if len(survivors) > 1 and not survivors[winner].objections:
        winner, reason = _weigh(run, survivors)
    run.journal.append(Notice(topic="contest", text=f"Chose {winner} of {len(reports)}. {reason}"))
    chosen = survivors[winner].candidate
    note = "Your change so far is the best of several attempts by other coders."
    return Assignment(tree=chosen.tree, note=note, description=chosen.description)


def _without_a_candidate(reports: list[PartReport]) -> Assignment:
    """End the run as the attempts did. If every job was lost, nobody has tried yet, so the main coder does."""
    if tried := next((report for report in reports if report.outcome not in (None, Outcome.FAILED)), None):
        assert tried.outcome
        raise StopRun(tried.outcome, f"None of the {len(reports)} attempts was handed in. {tried.message}")
    return Assignment()


def _weigh(run: TaskRun, survivors: Mapping[str, Verdict]) -> tuple[str, str]:
    failures = cross_test(run, survivors)

    class ChooseSurvivor(Choose):
        __doc__ = Choose.__doc__

        def run(self, context: ToolContext) -> str:
            if self.attempt not in survivors:
                raise ToolError("invalid_arguments", f"Choose one of {', '.join(survivors)}.")
            return "Chosen."

    run.enter("review")
    spec = AgentSpec(
        "reviewer", "referee", (*READING, ChooseSurvivor), partial(_brief_referee, run, survivors, failures)
    )
    answer = Agent(run, "referee", spec, run.working_copy("referee")).work()
    assert isinstance(answer, Choose)
    return answer.attempt, answer.reason


def _brief_referee(
    run: TaskRun, survivors: Mapping[str, Verdict], failures: Mapping[str, list[str]], context: ToolContext
) -> str:
    def describe(name: str, verdict: Verdict) -> str:
        diff = run.repo.patch(run.task.start, verdict.candidate.tree).decode(errors="replace")
        crossed = "It passes the other attempts' tests."
        if failures[name]:
            crossed = "It fails these tests of other attempts:\n" + cut_list(failures[name], 10, "")
        evidence = [describe_proof(verdict.proof), *map(describe_finding, verdict.findings), crossed]
        return "\n".join(
            [
                as_data("diff", cut_middle(diff, ALL_DIFFS_CHARACTERS // len(survivors))),
                as_data("proof", "\n".join(evidence)),
            ]
        )

    sections = {"Task": briefing.describe_task(run.task), "Conventions": briefing.root_guide(context)}
    return briefing.document(sections | {name: describe(name, verdict) for name, verdict in survivors.items()})


def cross_test(run: TaskRun, attempts: Mapping[str, Verdict]) -> dict[str, list[str]]:
    """Run each attempt's new tests on every other's source, and list for each those that it does not pass."""
    run.enter("prove")
    failures: dict[str, list[str]] = {name: [] for name in attempts}
    working_copy = run.working_copy("cross-tests")
    for name, author in permutations(attempts, 2):
        theirs = attempts[author]
        changed = (change.path for change in run.repo.changes(run.task.start, theirs.candidate.tree))
        tests = [path for path in changed if is_test_file(path) or is_test_support(path)]
        # With no tests of its own, an attempt was proven by tests that every survivor passes.
        if tests and theirs.proof.red_to_green:
            working_copy.restore(run.repo.graft(attempts[name].candidate.tree, theirs.candidate.tree, tests))
            failures[name] += [f"{author}'s {failure}" for failure in _not_passed(working_copy, theirs)]
    for name, failed in failures.items():
        run.journal.append(Notice(topic="contest", text=f"{name} fails {len(failed)} of the other attempts' tests."))
    return failures


def _not_passed(working_copy: WorkingCopy, theirs: Verdict) -> Iterator[str]:
    rows, services = theirs.proof.red_to_green, working_copy.services
    if working_copy.build():
        yield "tests do not build with it."
        return
    files = sorted({row.file for row in rows if row.file})
    cases: dict[str, Case] = {}
    for suite in suites_for(services.suites, files) or services.suites:
        own = [file for file in files if suite in suites_for(services.suites, [file])]
        cases |= run_suite(
            working_copy.copy, suite, services.settings, select=own, timeout=working_copy.timeout_for_tests()
        ).report.by_id
    for row in rows:
        # In a monorepo, the proof puts the suite's name before a test's own.
        case = cases.get(row.test) or next((each for key, each in cases.items() if row.test.endswith(key)), None)
        if case is None or case.status != "passed":
            yield cut_line(f"{row.test}: {' '.join(case.message.split()) if case else 'did not load'}")
