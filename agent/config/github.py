from pydantic import Field

from agent.config.section import Section


class GitHubKeys(Section):
    label: str = Field(default="agent", min_length=1)
    """The label that hands an issue to Darner."""

    allowed_bots: list[str] = []
    """Bots that may start a run, such as `triage-app[bot]`. People need write access; other bots are refused."""

    branch_prefix: str = Field(default="darner/", pattern=r"^([A-Za-z0-9_][A-Za-z0-9_-]*/)+$")
    """What the names of Darner's branches start with, ending in a slash. It pushes to no others."""

    max_daily_cost_usd: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """The most that the Action may spend on this repository in 24 hours, summed from Darner's own comments."""
