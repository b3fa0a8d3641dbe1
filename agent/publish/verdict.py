"""The gates and the proof of anyone's pull request, as a check."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from agent.domain.proof import Proof
from agent.domain.result import Outcome
from agent.hosts.github.checks import Annotation
from agent.publish.render import render
from agent.publish.waivers import proof_id, with_waiver
from gates.finding import Finding


@dataclass(frozen=True)
class Verdict:
    proof: Proof
    # Each with the id that waives it.
    found: Sequence[tuple[str, Finding]]
    waivers: Mapping[str, str]

    @property
    def findings(self) -> list[Finding]:
        return [with_waiver(finding, its_id, self.waivers) for its_id, finding in self.found]

    @property
    def proof_waiver(self) -> str | None:
        return None if self.proof.proven else self.waivers.get(proof_id(self.proof))

    @property
    def outcome(self) -> Outcome:
        if self._blockers():
            return Outcome.BLOCKED
        return Outcome.PROVEN if self.proof.proven or self.proof_waiver else Outcome.UNPROVEN

    @property
    def title(self) -> str:
        proof = "holds" if self.proof.proven else "is waived" if self.proof_waiver else "does not hold"
        gates = "block" if self._blockers() else "pass"
        waived = sum(1 for finding in self.findings if finding.waiver)
        return f"The proof {proof} and the gates {gates}" + (f" ({waived} waived)" if waived else "")

    def summary(self) -> str:
        waivable = {its_id: f"{each.gate}/{each.rule} in {each.path}" for its_id, each in self._blockers()}
        if not (self.proof.proven or self.proof_waiver):
            waivable[proof_id(self.proof)] = "the proof"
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

    def _blockers(self) -> list[tuple[str, Finding]]:
        return [(its_id, each) for its_id, each in self.found if each.blocking and its_id not in self.waivers]
