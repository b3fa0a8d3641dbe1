"""Settings for labels, branches, pull requests and rollout."""

from typing import Literal

from pydantic import Field

from agent.config.gates import PathPattern
from agent.config.section import Section
from agent.domain.rollout import Rollout


class GitHubKeys(Section):
    label: str = Field(default="agent", min_length=1)
    """The label that hands an issue to Darner."""

    allowed_bots: list[str] = []
    """Bots that may start a run, such as `triage-app[bot]`. People need write access; other bots are refused."""

    author_may_answer: bool = False
    """Whether an issue's author can restart it by answering Darner's questions, without write access. Such a run
    stops at its plan, which someone with write access must approve."""

    branch_prefix: str = Field(default="darner/", pattern=r"^([A-Za-z0-9_][A-Za-z0-9_-]*/)+$")
    """What the names of Darner's branches start with, ending in a slash. It pushes to no others."""

    max_daily_cost_usd: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """The most that the Action may spend on this repository in 24 hours, summed from Darner's own comments."""

    rollout: Rollout = "pr"
    """How far Darner goes where no label or path decides: `explain` (a diagnosis only), `plan` (waits for approval
    before any edit), `shadow` (does all the work and publishes nothing) or `pr`."""

    rollout_labels: dict[str, Rollout] = {}
    """The rollout for issues and tickets with these labels, such as `{security: explain}`."""

    rollout_paths: dict[PathPattern, Rollout] = {}
    """The rollout for these paths, written as in `.gitignore`, such as `{migrations/: plan}`. The last pattern that
    matches a file counts, and the most cautious file decides."""

    request_reviews: bool = True
    """Whether to request reviews from the `CODEOWNERS` of the changed files, and again after a review round."""

    commit_convention: Literal["auto", "conventional", "plain"] = "auto"
    """The form of commit subjects and pull request titles. `auto` follows the repository's recent commits."""

    ci_workflows: list[str] | None = None
    """Workflow files to start on Darner's branch, such as `ci.yml`; `[]` starts none. By default, those that run on
    pull requests, can be dispatched, and name no secret, environment or write permission."""

    past_fixes: int = Field(default=3, ge=0, le=10)
    """How many similar merged or rejected pull requests the planner is shown. 0 switches the search off."""

    jira_projects: list[str] = []
    """The keys of the Jira projects whose tickets Darner takes. By default, any that its account can read."""

    jira_transition: str | None = None
    """The transition, or the status, that a Jira ticket is moved to once it has a pull request."""
