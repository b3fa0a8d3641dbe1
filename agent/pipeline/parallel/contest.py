"""Picks the best of several attempts: by proof and gates, then by each other's tests, then by the reviewer."""

from collections.abc import Mapping
from functools import partial

from pydantic import Field

from agent.domain.plan import Plan
from agent.domain.result import Outcome
from agent.journal.events import Notice
from agent.pipeline import briefing
from agent.pipeline.agent_loop.agent import Agent, Job
from agent.pipeline.checkpoint import PartReport
from agent.pipeline.coder import Assignment
from agent.pipeline.ending import Ending
from agent.pipeline.judge import check
from agent.pipeline.parallel.cross_testing import cross_test
from agent.pipeline.parallel.roster import Part
from agent.pipeline.reviewer import describe_proof
from agent.pipeline.run import Run
from agent.pipeline.verdict import Candidate, Verdict, describe_finding
from agent.safety.untrusted import as_data
from agent.tools.catalog import READING
from agent.tools.cutting import cut_list, cut_middle
from agent.tools.tool import Context, Tool, ToolError

ALL_DIFFS_CHARACTERS = 100_000


class Choose(Tool):
    """Name the attempt that a maintainer would most want to merge."""

    name = "choose"
    ends_work = True

    attempt: str
    """Its name, such as `attempt-2`."""
    reason: str = Field(min_length=1)


def select(run: Run, plan: Plan, reports: Mapping[Part, PartReport]) -> Assignment:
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
    """If every job was lost, nobody has tried yet, so the main coder does."""
    if tried := next((report for report in reports if report.outcome not in (None, Outcome.FAILED)), None):
        assert tried.outcome
        raise Ending(tried.outcome, f"None of the {len(reports)} attempts was handed in. {tried.message}")
    return Assignment()


def _weigh(run: Run, survivors: Mapping[str, Verdict]) -> tuple[str, str]:
    failures = cross_test(run, survivors)

    class ChooseSurvivor(Choose):
        __doc__ = Choose.__doc__

        def run(self, context: Context) -> str:
            if self.attempt not in survivors:
                raise ToolError("invalid_arguments", f"Choose one of {', '.join(survivors)}.")
            return "Chosen."

    run.enter("review")
    job = Job("reviewer", "referee", (*READING, ChooseSurvivor), partial(_briefing, run, survivors, failures))
    answer = Agent(run, "referee", job, run.bench("referee")).work()
    assert isinstance(answer, Choose)
    return answer.attempt, answer.reason


def _briefing(run: Run, survivors: Mapping[str, Verdict], failures: Mapping[str, list[str]], context: Context) -> str:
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
