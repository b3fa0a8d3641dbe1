"""Settings for red CI."""

from pydantic import Field

from agent.config.section import Section


class RedCiKeys(Section):
    triage_minutes: float = Field(default=10, gt=0, allow_inf_nan=False)
    """The time for the experiments that find out why CI is red. In the Action it is at most half of `max_minutes`."""

    log_file: str | None = None
    """The failed step's output, relative to the workspace, when Darner is a last step of the job that failed."""

    report_artifacts: str = "*"
    """A pattern for the names of the red run's artifacts that hold JUnit reports."""

    rerun: bool = True
    """Whether a flake or an outage gets one re-run of the failed jobs. Only a `workflow_run` workflow with
    `actions: write` can do that."""

    fix_command: str | None = None
    """What fixes a red formatter or linter with no model. By default it follows from the command that failed."""

    max_fixes_per_branch: int = Field(default=3, ge=0)
    """How many pull requests for red CI Darner may open into one branch in 24 hours. With 0 it only diagnoses."""

    max_fixes_per_day: int = Field(default=10, ge=0)
    """The same, for all branches together."""
