from pydantic import Field

from agent.config.section import Section


class ModelKeys(Section):
    max_cost_usd: float = Field(default=2.0, gt=0, allow_inf_nan=False)
    """The most that one run may spend, across all roles, retries and workers."""

    max_turns: int = Field(default=50, gt=0)
    """The most model requests in one run."""

    max_minutes: float = Field(default=30, gt=0, allow_inf_nan=False)
    """The longest that one run may take."""
