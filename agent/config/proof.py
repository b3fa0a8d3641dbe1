"""Settings for the proof."""

from typing import Literal

from pydantic import Field

from agent.config.section import Section


class ProofKeys(Section):
    proof_scope: Literal["partial", "full"] = "partial"
    """The least that a proof must run. `partial` falls back on related tests when a suite does not fit in the time,
    and says so; with `full` such a change is not proven."""

    proof_repeats: int = Field(default=5, ge=2, le=50)
    """How many times a test whose outcome differs must give the same answer on each tree. At 5, a test that is a coin
    flip gets through about once in 800 proofs."""

    proof_coverage: bool = True
    """Whether the proof measures which changed lines the tests ran (Python, JavaScript and TypeScript)."""

    proof_hunk_seconds: float = Field(default=60, ge=0, allow_inf_nan=False)
    """The time for reverting each hunk of the fix in turn, to find those that no test needs. 0 switches that off."""

    proof_checks: Literal["block", "warn"] | None = None
    """What happens when a change breaks a lint, type or format check that Darner found in your CI. By default, runs
    block, and `prove` and `verify` warn. A `lint_command` always blocks."""

    allow_untested: bool = False
    """Whether the planner may choose the kind `untested`, for a change that no test can reasonably show. The label
    `agent:untested` and `--kind untested` allow it for one task."""
