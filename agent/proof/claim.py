"""What a proof is asked to show."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent.domain.proof import Check, ProofKind

# The kinds that rest on a test which fails without the change.
NEEDS_RED_TESTS = (ProofKind.BUG, ProofKind.FEATURE, ProofKind.RED_TEST)


@dataclass(frozen=True)
class Claim:
    """That `tree` is a change of this kind to `base`, and breaks nothing."""

    base: str
    tree: str
    kind: ProofKind
    # Existing tests whose expectation really changes, named before any edit.
    expect_changes: Sequence[str] = ()
    # The tests that must turn green. With none named, all that were red must.
    red_tests: Sequence[str] = ()
    check: Check | None = None
    # The commit on which CI was red, where it differs from `base`.
    start: str | None = None
    # A reviewer will rule on the other tests that the change rewrites or removes, so the proof only lists them.
    allows_rewrites: bool = False

    @property
    def before(self) -> str:
        """What the change is compared with. A repair answers for its own edits, not for the branch that it repairs."""
        repairs = self.kind in (ProofKind.RED_TEST, ProofKind.RED_CHECK)
        return self.start if repairs and self.start else self.base
