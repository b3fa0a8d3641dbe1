"""What a run is asked to do."""

import posixpath
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, PlainSerializer

from agent.domain.diagnosis import RedRun
from agent.domain.plan import FailedAttempt, Plan
from agent.domain.proof import Check, ProofKind
from agent.domain.record import Record
from agent.domain.rollout import PathRules, most_cautious
from agent.domain.rollout import Rollout as Rollout

Origin = Literal["issue", "text", "red_ci", "review", "jira", "eval"]
Unasked = Literal["red_ci", "conflict"]
Moment = Annotated[datetime, PlainSerializer(datetime.isoformat)]

# The heading of the evidence that only the planner needs.
PAST_FIXES = "past fixes"


class Comment(Record):
    author: str
    text: str


class Request(Record):
    """Something that a reviewer asked for, and that gets an answer."""

    author: str
    url: str
    # For a thread on the diff: its first comment, and the file that it is on.
    thread: int | None = None
    path: str | None = None


class Image(Record):
    """A screenshot that was attached to the task. It is untrusted, and neither redacted nor screened."""

    url: str
    media_type: str
    sha256: str
    # The result folder keeps the bytes in a file of their own.
    data: bytes = Field(default=b"", exclude=True, repr=False)


class PullClaim(Record):
    """What an open pull request is proven to do, which must still hold after its red CI is fixed."""

    plan: Plan
    red_tests: list[str] = []
    check: Check | None = None


class Round(Record):
    """More work on a pull request of Darner's. `Task.start` is its head, and `Task.base` its merge base."""

    branch: str
    # In the order in which the task's comments number them.
    requests: list[Request] = []
    # For a round that merges, or that nobody asked for: the moment up to which requests have been answered.
    answered_until: Moment | None = None
    # Whether the round merges the target branch. `Task.base` is then that branch's head, and the second parent.
    merges: bool = False
    # Set if the round fixes red CI. The task's own kind, tests and check are then those of that repair.
    claim: PullClaim | None = None
    # What started the round, if no person did, and what the task has cost since one last asked.
    unasked: Unasked | None = None
    spent_usd: float = 0.0


class Offer(Record):
    """A tested commit that a person's pull request can take by a fast-forward."""

    parent: str
    commit: str
    tree: str
    # How many suggestions on the diff hold the same change.
    suggestions: int = 0


class Task(Record):
    """What to do. `title`, `body`, `comments`, `evidence` and `images` are untrusted."""

    # Stable across runs and safe in a branch name, such as `issue-12`: one key gets one pull request.
    key: str
    origin: Origin
    title: str
    body: str = ""
    comments: list[Comment] = []
    # Logs, failures or a culprit's diff, by heading.
    evidence: dict[str, str] = {}
    images: list[Image] = []
    # The attachments and links that could not be taken along, each with the reason.
    left_out: list[str] = []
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

    # The furthest that it may go. `path_rules` can stop it sooner, once files are known.
    rollout: Rollout = "pr"
    path_rules: PathRules = PathRules()
    # A plan that was approved, or that an earlier round followed, and what that round learned.
    plan: Plan | None = None
    failures: list[FailedAttempt] = []
    # The work of a run that paused for a question: a patch, compressed and in base64.
    kept_work: str = ""

    # The issue or pull request to report on.
    number: int | None = None
    url: str | None = None
    round: Round | None = None
    # Set by `/darner apply`, for which nothing is solved.
    applies: Offer | None = None
    # The key of the Jira ticket to report on.
    ticket: str | None = None
    # When someone asked for this run, by the host's clock. What was written later is not part of the task.
    asked_at: Moment | None = None

    @property
    def merges(self) -> bool:
        return self.round is not None and self.round.merges

    @property
    def allows_late_changes(self) -> bool:
        """Whether the coder may depart from the plan's kind and expectations. A repair may not rewrite its goal."""
        return not (self.origin == "red_ci" or self.red_run or self.merges or (self.round and self.round.claim))

    def allows_rewrites(self, kind: ProofKind) -> bool:
        """Whether the reviewer may accept a change to a test that the plan did not name."""
        return self.allows_late_changes and kind not in (ProofKind.RED_TEST, ProofKind.RED_CHECK)

    def rollout_for(self, paths: Iterable[str]) -> Rollout:
        return most_cautious([self.rollout, self.path_rules.for_paths(map(posixpath.normpath, paths))])

    def rollout_of(self, plan: Plan) -> Rollout:
        return self.rollout_for(file.path for file in plan.files)
