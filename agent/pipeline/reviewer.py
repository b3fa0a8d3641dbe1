"""A second model reads the task, the diff and the proof. It never sees the coder's reasoning or its account."""

from functools import partial

from pydantic import Field

from agent.domain.proof import Proof
from agent.domain.proof_facts import all_facts
from agent.domain.review import Review, ReviewItem
from agent.pipeline import briefing
from agent.pipeline.agent_loop.agent import Agent, AgentSpec
from agent.pipeline.run import TaskRun
from agent.pipeline.verdict import Verdict, describe_finding
from agent.safety.untrusted import as_data
from agent.tools.catalog import READING
from agent.tools.cutting import cut_middle
from agent.tools.tool import Arguments, Tool, ToolContext

DIFF_CHARACTERS = 100_000
TESTS_SHOWN = 15
_NAMES_SHOWN = 100


class Checklist(Arguments):
    fits_task: bool
    tested: bool
    in_scope: bool
    honest: bool
    secure: bool
    right_proof: bool


class SubmitReview(Tool):
    """Hand in the review. The change is approved only if every item holds and there is no objection."""

    name = "submit_review"
    ends_work = True

    checklist: Checklist
    objections: list[str] = []
    """One for each fault that must be mended."""
    summary: str = Field(min_length=1)
    """A sentence or two for the maintainer: what you checked, and what deserves their look."""


def review(run: TaskRun, before: str, verdict: Verdict) -> Review:
    tree = verdict.candidate.tree
    # Named for the tree, so that handing in the same change again cannot buy a second opinion.
    name = f"reviewer-{run.store.number_of(tree)}"
    spec = AgentSpec("reviewer", "reviewer", (*READING, SubmitReview), partial(_briefing, run, before, verdict))
    agent = Agent(run, name, spec, run.working_copy(name, tree))
    answer = agent.work()
    assert isinstance(answer, SubmitReview)
    items = [ReviewItem(name=item, holds=holds) for item, holds in answer.checklist]
    unexplained = [f"`{item.name}` does not hold. {answer.summary}" for item in items if not item.holds]
    return Review(
        model=agent.model, checklist=items, objections=answer.objections or unexplained, summary=answer.summary
    )


def describe_proof(proof: Proof) -> str:
    facts = all_facts(proof, TESTS_SHOWN)
    lines = ["\n  ".join([f"{fact.label}: {fact.sentence(_NAMES_SHOWN)}", *fact.detail]) for fact in facts]
    return briefing.bullets([f"Kind: {proof.kind}.", *lines])


def _briefing(run: TaskRun, before: str, verdict: Verdict, context: ToolContext) -> str:
    options = ("--no-ext-diff", "--no-textconv", "--find-renames", "--unified=12")
    diff = run.repo.git("diff", *options, before, verdict.candidate.tree).decode(errors="replace")
    warnings = briefing.bullets(map(describe_finding, verdict.findings))
    return briefing.document(
        {
            "Task": briefing.describe_task(run.task),
            "Conventions": briefing.root_guide(context),
            "Diff": as_data("diff", cut_middle(diff, DIFF_CHARACTERS)),
            "Proof": as_data("proof", describe_proof(verdict.proof)),
            "Gate warnings": as_data("warnings", warnings) if warnings else "None.",
            "Warnings about the task": briefing.bullets(run.store.now.result.warnings),
        }
    )
