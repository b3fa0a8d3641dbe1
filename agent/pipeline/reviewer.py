"""A second model reads the task, the diff and the evidence, and can run code on the old and the new tree.

It never sees the coder's reasoning or its account.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from pydantic import Field

from agent.config.settings import Settings
from agent.domain.proof import Proof
from agent.domain.proof_facts import all_facts
from agent.domain.review import AnsweredWarning, IndependentTests, Review, ReviewItem, TiedTests
from agent.domain.task import Task
from agent.errors import BadInput, LimitReached, ServiceFailed
from agent.pipeline import briefing
from agent.pipeline.agent_loop.agent import CHARACTERS_PER_TOKEN, Agent, AgentSpec, TurnFeedback
from agent.pipeline.allowance import last_call_for_review
from agent.pipeline.gating import run_gates
from agent.pipeline.rewrites import RewriteAnswer, describe_rewrites, objections_to, open_rewrites, tie_rewrites
from agent.pipeline.run import TaskRun
from agent.pipeline.tester.rulings import Ruling, apply_rulings, describe_tests, objections_from, unruled
from agent.pipeline.verdict import StopRun, Verdict, describe_finding
from agent.safety.untrusted import as_data
from agent.tools.catalog import READING, TRYING
from agent.tools.cutting import cut_middle
from agent.tools.tool import Arguments, Tool, ToolContext
from agent.tools.toolbox import Answer
from agent.workspace.repository import Repository
from gates.finding import Finding

SHORTCUTS = ("special-cased", "error-hidden", "sleep-added")
DIFF_CHARACTERS = 100_000
TESTS_SHOWN = 15
_NAMES_SHOWN = 100
# Of the time that is left, for one command on one tree. The rest is for the other tree, and for the verdict.
_COMMAND_SHARE = 1 / 3


class Checklist(Arguments):
    fits_task: bool
    tested: bool
    in_scope: bool
    honest: bool
    secure: bool
    right_proof: bool


class WarningAnswer(Arguments):
    number: int
    harmless: bool
    reason: str = Field(min_length=1)
    """Why the code is right as it is, or else what is wrong with it."""


class SubmitReview(Tool):
    """Hand in the review. The change is approved only if every item holds and there is no objection."""

    name = "submit_review"
    ends_work = True

    rulings: list[Ruling] = []
    """Only if independent tests fail. Each of them needs one."""
    warnings: list[WarningAnswer] = []
    """Only if there are numbered warnings. Each of them needs an answer."""
    rewrites: list[RewriteAnswer] = []
    """Only if there are numbered rewritten tests. Each of them needs an answer."""
    checklist: Checklist
    objections: list[str] = []
    """One for each other fault that must be fixed."""
    side_effects: list[str] = []
    """Behaviour that you saw change, that the task did not ask for, and that a maintainer could accept. Give the input,
    and the old and the new result."""
    summary: str = Field(min_length=1)
    """A sentence or two for the maintainer: what you checked, and what deserves their look."""


TOOLS: tuple[type[Tool], ...] = (*READING, *TRYING, SubmitReview)


def review(run: TaskRun, before: str, verdict: Verdict, independent: IndependentTests | None = None) -> Review:
    """Have a candidate reviewed. `independent` says how the tester's tests did on it."""
    tree = verdict.candidate.tree
    # Named for the tree, so that handing in the same change again cannot buy a second opinion.
    name = f"reviewer-{run.store.number_of(tree)}" + (f"-{verdict.proof.kind}" if _planned_kind(run, verdict) else "")
    brief = partial(_briefing, run, before, verdict, independent)

    def watch(_answers: Sequence[Answer]) -> TurnFeedback:
        note = last_call_for_review(run.budget, run.settings, agent.tokens)
        return TurnFeedback([note] if note else [])

    spec = AgentSpec("reviewer", "reviewer", TOOLS, brief, watch, old_tree=before)
    hurried = run.using(seconds_left=lambda: run.budget.seconds_left * _COMMAND_SHARE)
    agent: Agent = Agent(run, name, spec, hurried.working_copy(name, tree))
    answer, warnings = agent.work(), _to_answer(verdict.findings)
    assert isinstance(answer, SubmitReview)
    proof, words = verdict.proof, briefing.task_text(run.task)
    if missing := [*_unanswered(answer, warnings, independent), *open_rewrites(proof, answer.rewrites, words)]:
        agent.send_back(f"You left these open: {', '.join(missing)}. Submit the whole review again.")
        # A review that was paid for is not lost for want of a second turn.
        with suppress(BadInput, LimitReached, ServiceFailed, StopRun):
            answer = agent.work()
        assert isinstance(answer, SubmitReview)
    return conclude_review(agent.model, answer, warnings, independent, tie_rewrites(proof, answer.rewrites, words))


def conclude_review(
    model: str,
    answer: SubmitReview,
    warnings: Sequence[str],
    independent: IndependentTests | None,
    rewrites: Sequence[TiedTests] = (),
) -> Review:
    """Make the review of an answer. A failing test that stands, or a harmful warning, objects whatever else it says."""
    ruled = independent and apply_rulings(independent, answer.rulings)
    given = {each.number: each.model_dump(exclude={"number"}) for each in answer.warnings}
    answered = [AnsweredWarning(warning=text, **given.get(number, {})) for number, text in enumerate(warnings, 1)]
    objections = [
        *(objections_from(ruled) if ruled else ()),
        *(f"{each.warning} {each.reason}" for each in answered if each.harmless is False),
        *objections_to(rewrites),
        *answer.objections,
    ]
    items = [ReviewItem(name=item, holds=holds) for item, holds in answer.checklist]
    unexplained = [f"`{item.name}` does not hold. {answer.summary}" for item in items if not item.holds]
    return Review(
        model=model,
        checklist=items,
        objections=objections or unexplained,
        summary=answer.summary,
        independent=ruled,
        warnings=answered,
        side_effects=answer.side_effects,
        rewrites=list(rewrites),
    )


def warnings_for_review(repo: Repository, task: Task, proof: Proof, settings: Settings) -> list[Finding]:
    """Run only the gate that looks for a change which games its tests, for a caller that blocks on no gate."""
    findings = run_gates(repo, proof.base, proof.tree, settings, only=["tamper"], task=task, proof=proof)
    return [replace(finding, blocking=False) for finding in findings]


def describe_proof(proof: Proof) -> str:
    facts = all_facts(proof, TESTS_SHOWN)
    lines = ["\n  ".join([f"{fact.label}: {fact.sentence(_NAMES_SHOWN)}", *fact.detail]) for fact in facts]
    # Only someone else's change comes here with a proof that failed.
    objections = [f"Not proven: {reason}" for reason in proof.reasons]
    return briefing.bullets([f"Kind: {proof.kind}.", *objections, *lines])


def _planned_kind(run: TaskRun, verdict: Verdict) -> str:
    """Say which kind of proof the plan gave, if the author has changed it."""
    plan = run.store.now.result.plan
    if plan is None or plan.kind is verdict.proof.kind:
        return ""
    return (
        f"The plan gave `{plan.kind}`, and the author changed that. `right_proof` holds only if the task calls for it."
    )


def _to_answer(findings: Sequence[Finding]) -> list[str]:
    """List the signs of a shortcut, which only a reader can tell from honest work."""
    signs = (each for each in findings if each.gate == "tamper" and each.rule in SHORTCUTS)
    return [describe_finding(each) for each in signs if not each.waiver]


def _unanswered(answer: SubmitReview, warnings: Sequence[str], independent: IndependentTests | None) -> list[str]:
    numbers = set(range(1, len(warnings) + 1)) - {each.number for each in answer.warnings}
    return [*unruled(independent, answer.rulings), *(f"warning {number}" for number in sorted(numbers))]


def _briefing(
    run: TaskRun, before: str, verdict: Verdict, independent: IndependentTests | None, context: ToolContext
) -> str:
    options = ("--no-ext-diff", "--no-textconv", "--find-renames", "--unified=12")
    diff = run.repo.git("diff", *options, before, verdict.candidate.tree).decode(errors="replace")
    to_answer = _to_answer(verdict.findings)
    numbered = "\n".join(f"{number}. {text}" for number, text in enumerate(to_answer, 1))
    others = briefing.bullets(text for text in map(describe_finding, verdict.findings) if text not in to_answer)
    return briefing.document(
        {
            "Task": briefing.describe_task(run.task),
            "Conventions": briefing.root_guide(context),
            "Diff": as_data("diff", cut_middle(diff, DIFF_CHARACTERS)),
            "Proof": as_data("proof", describe_proof(verdict.proof)),
            "Kind of proof": _planned_kind(run, verdict),
            "Rewritten tests": describe_rewrites(verdict.proof),
            "Independent tests": describe_tests(independent),
            "Warnings to answer": numbered and as_data("warnings", numbered),
            "Gate warnings": as_data("warnings", others) if others else "None.",
            "Warnings about the task": briefing.bullets(run.store.now.result.warnings),
            "Limits": last_call_for_review(
                run.budget, run.settings, len(diff[:DIFF_CHARACTERS]) // CHARACTERS_PER_TOKEN
            ),
        }
    )
