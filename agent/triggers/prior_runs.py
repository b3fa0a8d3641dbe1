"""What earlier runs left on an issue or a pull request. It steers a new run, so it must be Darner's own word."""

from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

from agent.config.settings import Settings
from agent.domain.result import Outcome
from agent.hosts.github.client import GitHub
from agent.hosts.github.records import Authored, IssueComment, PullRequest
from agent.publish.marker import Marker, OwnComment, own_comments, read_marker
from agent.triggers.access import may_direct

# These leave the conversation where it was.
_ASIDES = {Outcome.SKIPPED, Outcome.EXPLAINED, Outcome.APPLIED}


@dataclass(frozen=True)
class PriorRuns:
    github: GitHub
    settings: Settings

    def reports(self, comments: list[IssueComment], before: datetime | None = None) -> list[OwnComment]:
        """List Darner's comments, newest first. `before` keeps a re-run from reading its own comment."""
        earlier = [each for each in comments if before is None or each.created_at <= before]
        return [each for each in reversed(own_comments(self.github, earlier)) if each.marker.outcome not in _ASIDES]

    def latest(self, comments: list[IssueComment], before: datetime | None = None) -> OwnComment | None:
        newest = next(iter(self.reports(comments, before)), None)
        return newest if newest and self.is_untouched(newest.comment) else None

    def of_pull_request(self, pull: PullRequest) -> Marker | None:
        marker = read_marker(pull.body or "")
        return marker if marker and pull.author == self.github.accounts.own_login and self.is_untouched(pull) else None

    def is_untouched(self, text: Authored) -> bool:
        """Tell whether everyone who edited the text after Darner may direct it. An edit keeps the author's name."""
        own = self.github.accounts.own_login
        editors = (edit.editor for edit in reversed(self.github.issues.edits(text)))
        since = takewhile(lambda editor: not (editor and editor.login == own), editors)
        return all(editor and may_direct(editor, self.github, self.settings) for editor in since)
