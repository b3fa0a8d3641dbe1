"""Keeps a pull request's title, cause, change and risks true, and leaves alone each one that a person has edited.

The marker holds a digest of each as Darner last wrote it. One that no longer has that digest is a person's.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from agent.hosts.github.client import GitHub
from agent.hosts.github.records import PullRequest
from agent.publish.conventions.layout import part_of, with_parts
from agent.publish.marker import read_marker

# Starts the title where the repository has no draft pull requests.
DRAFT = "Draft: "
_LINES = {"cause": "**Cause.** ", "change": "**Change.** "}


@dataclass(frozen=True)
class PullText:
    title: str
    body: str

    @property
    def statements(self) -> dict[str, str]:
        """Find the title, the cause, the change and the risks. One that is missing is empty."""
        lines = (part_of(self.body, "description") or "").splitlines()
        found = {name: next((line for line in lines if line.startswith(lead)), "") for name, lead in _LINES.items()}
        return {"title": self.title.removeprefix(DRAFT), **found, "risks": part_of(self.body, "risks") or ""}

    @property
    def digests(self) -> dict[str, str]:
        # Saving a body in the browser changes its line ends, and nothing that a reader sees.
        plain = {name: " ".join(text.split()).encode(errors="replace") for name, text in self.statements.items()}
        return {name: hashlib.sha256(text).hexdigest()[:12] for name, text in plain.items()}


@dataclass(frozen=True)
class Renewal:
    text: PullText
    written: dict[str, str]
    # What Darner would now say in place of each statement that a person has edited, where that is news.
    withheld: dict[str, str]


def renew(current: PullText, new: PullText, written: Mapping[str, str]) -> Renewal:
    """Take from `new` each statement that `current` still has as it was `written`."""
    old, fresh = current.statements, new.statements
    own = {name for name, digest in current.digests.items() if digest == written.get(name)}
    title, body = current.title, current.body
    if "title" in own:
        title = DRAFT * title.startswith(DRAFT) + fresh["title"]
    description = part_of(body, "description") or ""
    for name in own & _LINES.keys():
        description = description.replace(old[name], fresh[name], 1) if old[name] else description
    parts = {"description": description} if description else {}
    body = with_parts(body, parts | ({"risks": fresh["risks"]} if "risks" in own else {}))
    news = [name for name, digest in new.digests.items() if name not in own and digest != written.get(name)]
    return Renewal(
        PullText(title, body),
        {**written, **{name: new.digests[name] for name in new.digests if name in own}},
        {name: fresh[name] for name in news if fresh[name]},
    )


def as_written(github: GitHub, pull: PullRequest) -> dict[str, str]:
    """Give the digests of what Darner wrote. A marker from before it kept them leaves only the edit history."""
    marker = read_marker(pull.body or "")
    if marker and marker.written:
        return marker.written
    edits = {"title": github.issues.renamings(pull.number), "body": github.issues.edits(pull)}
    own = github.accounts.own_login
    untouched = {name: all(each.editor and each.editor.login == own for each in made) for name, made in edits.items()}
    digests = PullText(pull.title, pull.body or "").digests
    return {name: digest for name, digest in digests.items() if untouched["title" if name == "title" else "body"]}
