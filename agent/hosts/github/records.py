"""The parts of GitHub's objects that Darner reads, from an event's payload or from PyGithub alike."""

from datetime import datetime

from pydantic import ConfigDict

from agent.domain.record import Record


class GitHubRecord(Record):
    model_config = ConfigDict(from_attributes=True)


class Account(GitHubRecord):
    login: str
    type: str

    @property
    def is_bot(self) -> bool:
        return self.type == "Bot"


class Label(GitHubRecord):
    name: str


class Authored(GitHubRecord):
    node_id: str = ""
    # None once the account is deleted.
    user: Account | None = None
    html_url: str

    @property
    def author(self) -> str:
        return self.user.login if self.user else "ghost"


class Issue(Authored):
    number: int
    title: str
    body: str | None = None
    state: str = "open"
    labels: list[Label] = []
    created_at: datetime | None = None
    updated_at: datetime

    @property
    def is_pull_request(self) -> bool:
        return self.html_url.endswith(f"/pull/{self.number}")


class IssueComment(Authored):
    id: int
    body: str
    created_at: datetime
    updated_at: datetime


class ReviewComment(IssueComment):
    """A comment in a thread on the diff."""

    pull_request_review_id: int | None = None
    in_reply_to_id: int | None = None
    path: str
    # None when the line is no longer in the diff, or the comment is on the whole file.
    line: int | None = None
    diff_hunk: str = ""

    @property
    def thread(self) -> int:
        return self.in_reply_to_id or self.id


class PullReview(Authored):
    id: int
    body: str | None = None
    # In capitals from the API, and in lower case in an event.
    state: str
    submitted_at: datetime

    def is_(self, *states: str) -> bool:
        return self.state.lower() in states


class BodyEdit(GitHubRecord):
    editor: Account | None
    at: datetime


class Labelling(GitHubRecord):
    label: Label
    actor: Account | None
    created_at: datetime


class RepositoryId(GitHubRecord):
    id: int


class RepositoryFacts(GitHubRecord):
    default_branch: str


class PullRef(GitHubRecord):
    ref: str
    sha: str
    # None once the fork is deleted.
    repo: RepositoryId | None
    # The owner of that repository.
    user: Account | None = None


class ChangedFile(GitHubRecord):
    filename: str
    # None for a binary or very large change.
    patch: str | None = None


class DiffComment(GitHubRecord):
    """A comment to be made on lines of a pull request's head."""

    path: str
    first: int
    last: int
    body: str


class PullRequest(Authored):
    number: int
    title: str = ""
    body: str | None = None
    state: str = "open"
    merged_at: datetime | None = None
    head: PullRef
    base: PullRef
    labels: list[Label] = []

    @property
    def from_fork(self) -> bool:
        return self.head.repo != self.base.repo
