"""What proof, gates and review made of a candidate, which tree the result holds, and how a run ends."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent.domain.diagnosis import NextStep
from agent.domain.proof import Proof, ProofKind
from agent.domain.result import Description, Outcome
from agent.domain.review import Review
from agent.pipeline.checkpoint import Checkpoint
from agent.tools.observation import Observation
from gates.finding import Finding

_REFUSALS = (Outcome.UNPROVEN, Outcome.BLOCKED, Outcome.REJECTED)
_HEADLINES = {
    Outcome.UNPROVEN: "The last candidate could not be proven.",
    Outcome.BLOCKED: "A gate blocked the last candidate.",
    Outcome.REJECTED: "The reviewer rejected the last candidate.",
    Outcome.PROVEN: "The change is proven, and passed the gates and the review.",
    Outcome.UNTESTED: "No test shows the change. It breaks none, and passed the gates and the review.",
}


@dataclass(frozen=True)
class Ending:
    """How a run ends. It is only ever returned."""

    outcome: Outcome
    message: str
    questions: Sequence[str] = ()
    # What a red run leaves to its caller.
    next_step: NextStep | None = None


class StopRun(Exception):
    """Raised by a stage that cannot deliver: a model has questions, gives up or is stuck, or a hook objects."""

    def __init__(self, outcome: Outcome, message: str, questions: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.outcome, self.message, self.questions = outcome, message, list(questions)


@dataclass(frozen=True)
class Candidate:
    tree: str
    description: Description
    # The kind of proof, if its author is free to change the plan's.
    kind: ProofKind | None = None


@dataclass(frozen=True)
class Verdict:
    candidate: Candidate
    proof: Proof
    findings: list[Finding]
    review: Review | None = None

    @property
    def outcome(self) -> Outcome:
        if not self.proof.holds:
            return Outcome.UNPROVEN
        if any(finding.blocking for finding in self.findings):
            return Outcome.BLOCKED
        if not (self.review and self.review.approved):
            return Outcome.REJECTED
        return Outcome.PROVEN if self.proof.proven else Outcome.UNTESTED

    @property
    def standing(self) -> int:
        """How many of the three checks it passed."""
        return len(_REFUSALS) if self.outcome.is_accepted else _REFUSALS.index(self.outcome)

    @property
    def objections(self) -> list[str]:
        return [
            *(f"Proof: {reason}" for reason in self.proof.reasons),
            *(f"Gate {describe_finding(finding)}" for finding in self.findings if finding.blocking),
            *(f"Review: {objection}" for objection in (self.review.objections if self.review else ())),
        ]

    @property
    def is_final(self) -> bool:
        """Whether sending it back is pointless: nothing is wrong, or the kind of proof is and cannot be changed."""
        wrong_kind = self.review and any(
            item.name == "right_proof" and not item.holds for item in self.review.checklist
        )
        return not self.objections or bool(wrong_kind and not self.candidate.kind)

    def beats(self, best: Observation | None) -> bool:
        """Tell whether its tests did no worse than those of the best tree that a coder has tested."""
        counts = self.proof.counts
        if best is None or best.tree == self.candidate.tree:
            return True
        if not (counts.passed or counts.failed):
            return bool(best.failed)
        return counts.failed - len(self.proof.already_red) <= len(best.failed)

    def ending(self) -> Ending:
        return Ending(self.outcome, " ".join([_HEADLINES[self.outcome], *self.objections[:3]]))


def describe_finding(finding: Finding) -> str:
    place = f"{finding.path}:{finding.line}" if finding.line else finding.path
    return f"{finding.gate}/{finding.rule} at {place}: {finding.message}"


def keep_verdict(checkpoint: Checkpoint, verdict: Verdict) -> None:
    """Put the candidate into the result, unless an earlier one came further."""
    held = checkpoint.result.tree
    candidate = verdict.candidate
    if verdict.review:
        checkpoint.refusals[candidate.tree] = verdict.review.refused_by
        # The rulings hold for later candidates too.
        found = verdict.review.independent or checkpoint.tester.found
        checkpoint.tester = checkpoint.tester.model_copy(update={"found": found})
    tested = (coder.best for coder in checkpoint.coders.values() if coder.best and coder.best.tree == held)
    is_worse = verdict.standing == 0 and not verdict.beats(next(tested, None))
    if verdict.standing < checkpoint.standing or is_worse:
        return
    checkpoint.standing = verdict.standing
    _hold(checkpoint, candidate.tree, candidate.description, verdict.proof, verdict.findings, verdict.review)


def keep_attempt(checkpoint: Checkpoint, tree: str) -> None:
    """Put a tree that has not been judged into the result, unless that holds a proven candidate."""
    if checkpoint.standing == 0 and checkpoint.result.tree != tree:
        _hold(checkpoint, tree, None, None, [], None)


def _hold(
    checkpoint: Checkpoint,
    tree: str,
    description: Description | None,
    proof: Proof | None,
    findings: list[Finding],
    review: Review | None,
) -> None:
    fields = {"tree": tree, "description": description, "proof": proof, "findings": findings, "review": review}
    checkpoint.result = checkpoint.result.model_copy(update=fields)
