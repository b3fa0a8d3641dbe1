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


class Issue(GitHubRecord):
    number: int
    title: str
    body: str | None = None
    state: str = "open"
    html_url: str
    labels: list[Label] = []
    updated_at: datetime

    @property
    def is_pull_request(self) -> bool:
        return self.html_url.endswith(f"/pull/{self.number}")


class IssueComment(GitHubRecord):
    id: int
    body: str
    # None once the account is deleted.
    user: Account | None
    html_url: str
    created_at: datetime
    updated_at: datetime

    @property
    def author(self) -> str:
        return self.user.login if self.user else "ghost"


class Labelling(GitHubRecord):
    label: Label
    actor: Account | None
    created_at: datetime


class RepositoryId(GitHubRecord):
    id: int


class RepositoryFacts(GitHubRecord):
    default_branch: str


class Side(GitHubRecord):
    ref: str
    sha: str
    # None once the fork is deleted.
    repo: RepositoryId | None


class PullRequest(GitHubRecord):
    number: int
    html_url: str
    head: Side
    base: Side
    labels: list[Label] = []

    @property
    def from_fork(self) -> bool:
        return self.head.repo != self.base.repo
