from typing import Literal

from agent.domain.diagnosis import RedRun
from agent.domain.plan import FailedAttempt, Plan
from agent.domain.proof import Check, ProofKind
from agent.domain.record import Record

Origin = Literal["issue", "text", "red_ci", "review", "jira", "eval"]
Rollout = Literal["explain", "plan", "shadow", "pr"]


class Comment(Record):
    author: str
    text: str


class Task(Record):
    """What to do. `title`, `body`, `comments` and `evidence` are untrusted text."""

    # Stable across runs and safe in a branch name, such as `issue-12`: one key gets one pull request.
    key: str
    origin: Origin
    title: str
    body: str = ""
    comments: list[Comment] = []
    # Logs, failures or a culprit's diff, by heading.
    evidence: dict[str, str] = {}
    # Darner's own instructions for this kind of task. Never built from users' text.
    guidance: str = ""

    # The commit to edit, the commit that the proof compares with, and the branch that the pull request goes into.
    start: str
    base: str
    target: str
    # The commit that settings, hooks and AGENTS.md are read from: the default branch's, or else `base`.
    trusted: str | None = None

    # With no kind, the planner picks one.
    kind: ProofKind | None = None
    red_tests: list[str] = []
    check: Check | None = None
    expect_changes: list[str] = []
    red_run: RedRun | None = None

    rollout: Rollout = "pr"
    # A plan that was approved, or that an earlier round followed, and what that round learned.
    plan: Plan | None = None
    failures: list[FailedAttempt] = []

    # The issue or pull request to report on.
    number: int | None = None
    url: str | None = None
