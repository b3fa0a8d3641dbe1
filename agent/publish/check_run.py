"""Shows the gates and the proof of anyone's pull request as a check, less what `/darner waive` let through."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from agent.domain.proof import Proof
from agent.domain.result import Outcome
from agent.domain.review import Review
from agent.hosts.github.checks import Annotation
from agent.hosts.github.client import GitHub
from agent.publish.render import render
from gates.finding import Finding

_ID_LENGTH = 16
_COMMAND = re.compile(rf"^/darner waive ([0-9a-f]{{{_ID_LENGTH}}})[ \t]+(\S[^\r\n]*)", re.MULTILINE)


@dataclass(frozen=True)
class CheckVerdict:
    proof: Proof
    # Each with the id that waives it.
    found: Sequence[tuple[str, Finding]]
    waivers: Mapping[str, str]
    # Only where the settings ask for independent tests: the review, or else why there is none.
    review: Review | None = None
    no_review: str = ""

    @property
    def findings(self) -> list[Finding]:
        return [with_waiver(finding, its_id, self.waivers) for its_id, finding in self.found]

    @property
    def proof_waiver(self) -> str | None:
        return None if self.proof.holds else self.waivers.get(proof_id(self.proof))

    @property
    def review_waiver(self) -> str | None:
        return self.waivers.get(review_id(self.proof))

    @property
    def outcome(self) -> Outcome:
        if self._blockers():
            return Outcome.BLOCKED
        if not (self.proof.holds or self.proof_waiver):
            return Outcome.UNPROVEN
        if self._is_rejected():
            return Outcome.REJECTED
        return Outcome.PROVEN if self.proof.proven or self.proof_waiver else Outcome.UNTESTED

    @property
    def title(self) -> str:
        proof = "holds" if self.proof.proven else "is waived" if self.proof_waiver else "does not hold"
        proof = "is only that nothing breaks" if self.proof.holds and not self.proof.proven else proof
        gates = "block" if self._blockers() else "pass"
        waived = sum(1 for finding in self.findings if finding.waiver)
        review = ", but the review objects" if self._is_rejected() else ", with no review" if self.no_review else ""
        return f"The proof {proof} and the gates {gates}" + (f" ({waived} waived)" if waived else "") + review

    def summary(self) -> str:
        waivable = {its_id: f"{each.gate}/{each.rule} in {each.path}" for its_id, each in self._blockers()}
        if not (self.proof.holds or self.proof_waiver):
            waivable[proof_id(self.proof)] = "the proof"
        if self._is_rejected():
            waivable[review_id(self.proof)] = "the review"
        return render("verdict", verdict=self, waivable=list(waivable.items()))

    def annotations(self) -> list[Annotation]:
        """Blocking findings come first, since GitHub shows only so many."""
        return [
            Annotation(
                path=finding.path,
                line=finding.line or 1,
                level="notice" if finding.waiver else "failure" if finding.blocking else "warning",
                title=f"{finding.gate}/{finding.rule}",
                message=finding.message + (f"\nWaived by {finding.waiver}" if finding.waiver else ""),
            )
            for finding in sorted(self.findings, key=lambda finding: not finding.blocking)
            if finding.path
        ]

    def _is_rejected(self) -> bool:
        return bool(self.review and not self.review.approved and not self.review_waiver)

    def _blockers(self) -> list[tuple[str, Finding]]:
        return [(its_id, each) for its_id, each in self.found if each.blocking and its_id not in self.waivers]


def finding_id(finding: Finding, content: bytes | None) -> str:
    """Make the id that waives a finding. It covers the file's content, so a waiver lapses when that changes."""
    return _digest(
        f"{finding.gate}/{finding.rule}\0{finding.path}\0{finding.line}\0{finding.message}\0", content or b""
    )


def proof_id(proof: Proof) -> str:
    return _digest(f"proof\0{proof.tree}", b"")


def review_id(proof: Proof) -> str:
    return _digest(f"review\0{proof.tree}", b"")


def read_waivers(github: GitHub, number: int) -> dict[str, str]:
    """Who waived what and why, by id. A comment that was edited does not count: others may have edited it."""
    return {
        waived: f"{comment.author}: {reason.strip()}"
        for comment in github.issues.comments(number)
        if comment.user and not comment.user.is_bot and comment.updated_at == comment.created_at
        for waived, reason in _COMMAND.findall(comment.body)
        if github.accounts.can_write(comment.author)
    }


def with_waiver(finding: Finding, its_id: str, waivers: Mapping[str, str]) -> Finding:
    return replace(finding, blocking=False, waiver=waivers[its_id]) if its_id in waivers else finding


def _digest(text: str, content: bytes) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape") + content).hexdigest()[:_ID_LENGTH]
