"""Asks GitHub for what the figures are made of."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache

from agent.evals.stats.figures import Stats, add_up
from agent.evals.stats.pull_outcomes import Landing, PullFate, closed_by, fate_of
from agent.evals.stats.shadows import Shadow, ShadowRun, beside
from agent.hosts.github.client import GitHub
from agent.hosts.github.errors import NotFound
from agent.hosts.github.history import DatedPull, HistoryApi, ListedCommit
from agent.publish.marker import Marker, read_marker

_ACTIONS_BOT = "github-actions[bot]"
_MOST_FILES = 300


class Gatherer:
    def __init__(self, github: GitHub, branch_prefix: str, since: datetime, until: datetime) -> None:
        self._github = github
        self._history = HistoryApi(github.connection)
        self._span = since, until
        self._commits_on = cache(self._read_commits)
        pulls = sorted(self._history.pulls_since(since), key=lambda pull: pull.number)
        # Anyone can give a fork's branch that name.
        darners = {pull.number for pull in pulls if not pull.from_fork and pull.head.ref.startswith(branch_prefix)}
        self._own = [pull for pull in pulls if pull.number in darners and pull.created_at >= since]
        self._peoples = [pull for pull in pulls if pull.number not in darners and pull.merged_at]

    def stats(self, shadow_runs: Sequence[ShadowRun], *, authors: Collection[str] = ()) -> Stats:
        markers = self._markers(authors)
        trees = {marker.tree for marker in markers if marker.tree}
        fates = [self._fate(pull, trees) for pull in self._own]
        shadows = [self._shadow(run) for run in shadow_runs]
        return add_up(self._github.connection.repository, self._span, fates, markers, shadows)

    def _markers(self, authors: Collection[str]) -> list[Marker]:
        """Collect the markers of Darner's comments and pull requests.

        Anyone can write a marker, so it counts only from an account that Darner is known to write under.
        """
        trusted = {_ACTIONS_BOT, self._github.accounts.own_login, *authors}
        trusted |= {pull.author for pull in self._own if pull.user and read_marker(pull.body or "")}
        comments = self._github.issues.comments_since(self._span[0])
        texts = [
            *(comment.body for comment in comments if comment.author in trusted),
            *(pull.body or "" for pull in self._own),
        ]
        return list(filter(None, map(read_marker, texts)))

    def _fate(self, pull: DatedPull, trees: set[str]) -> PullFate:
        repository = self._github.connection.repository
        if pull.merged_at is None:
            return fate_of(pull, [], trees, [], repository)
        landings = [
            *(Landing(text=commit.message, at=commit.at) for commit in self._commits_on(pull.base.ref)),
            *(Landing(text=one.body or "", at=one.merged_at) for one in self._peoples if one.merged_at),
        ]
        return fate_of(pull, self._history.commits_of(pull.number), trees, landings, repository)

    def _shadow(self, run: ShadowRun) -> Shadow:
        task = run.result.task
        for pull in self._peoples:
            if task.number in closed_by(f"{pull.title}\n{pull.body or ''}"):
                return beside(run, pull.html_url, self._github.pulls.files(pull.number, _MOST_FILES))
        for commit in reversed(self._commits_on(task.target)):
            if task.number in closed_by(commit.message):
                return beside(run, f"{self._github.url}/commit/{commit.sha}", self._history.files_of_commit(commit.sha))
        return beside(run, None, [])

    def _read_commits(self, branch: str) -> list[ListedCommit]:
        # The branch that a pull request went into may be gone.
        with suppress(NotFound):
            return self._history.commits_on(branch, self._span[0])
        return []
