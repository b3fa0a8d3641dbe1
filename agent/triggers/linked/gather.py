"""Adds what a task's text points at: as untrusted data, as it stood when the task was given, and one level deep."""

import hashlib
import io
import re
from collections import Counter
from collections.abc import Iterable
from urllib.parse import unquote

from agent.ci.logs.digest import digest_log
from agent.config.text import decode
from agent.domain.task import Image, Task
from agent.errors import DarnerError
from agent.hosts.github.attachments import Attachments
from agent.hosts.github.client import GitHub
from agent.hosts.github.errors import NotFound
from agent.hosts.github.history import HistoryApi
from agent.hosts.github.records import ChangedFile, Issue
from agent.publish.marker import read_marker
from agent.safety.untrusted import strip_hidden
from agent.text import counted, listed, shorten, truncate
from agent.triggers.linked.links import AttachmentLink, CodeLink, CommitLink, IssueLink, Link, OutsideLink, links_in
from agent.workspace.repository import Repository

MOST_ATTACHMENTS = 5
MOST_LINKS = 5
# Encoded, that is the 5 MB that the model's API takes of an image.
MAX_BYTES = 3_750_000
MAX_CHARACTERS = 8000

_MOST_GUESSES = 3
_MOST_COMMENTS = 20
_MOST_FILES = 30
_LINES_AROUND = 10
_IMAGE_TYPES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}


class _LeftOut(DarnerError):
    """Says why something cannot be taken along."""


def with_linked(task: Task, github: GitHub, repo: Repository) -> Task:
    """Add the task's attachments and links. The run can do without each, so a failure is only noted."""
    if task.number is None or task.red_run or (task.round and task.round.unasked):
        return task
    gathered = _Gathered(task, github, repo)
    for link in _links_of(task, github):
        gathered.take(link)
    notes = gathered.notes()
    for_model = [
        *notes,
        *([f"Links to other sites are not followed: {listed(gathered.outside)}"] * bool(gathered.outside)),
    ]
    evidence = gathered.evidence | ({"left out of the task": "\n".join(for_model)} if for_model else {})
    return task.model_copy(update={"evidence": task.evidence | evidence, "images": gathered.images, "left_out": notes})


def _links_of(task: Task, github: GitHub) -> list[Link]:
    def found(texts: Iterable[str]) -> list[Link]:
        return [link for text in texts for link in links_in(text, github.server_url, github.connection.repository)]

    of_issue = found([task.title, task.body])
    if task.round:
        # An upload never changes. What the issue links to may have, since the label.
        of_issue = [link for link in of_issue if isinstance(link, AttachmentLink)]
    of_comments = found(comment.text for comment in task.comments)
    links = dict.fromkeys(of_comments + of_issue if task.round else of_issue + of_comments)
    return [link for link in links if link != IssueLink(task.number or 0)]


def _attachments_of(task: Task, github: GitHub) -> Attachments:
    if not (task.round or task.key.startswith("pull-")):
        return Attachments(github, issue=task.number)
    # A round also gets the screenshots of the issue that the pull request is for.
    issue = re.fullmatch(r"issue-(\d+)", task.key)
    return Attachments(github, issue=int(issue[1]) if issue else None, pull=task.number)


class _Gathered:
    def __init__(self, task: Task, github: GitHub, repo: Repository) -> None:
        self.evidence: dict[str, str] = {}
        self.images: list[Image] = []
        self.outside: list[str] = []
        self._task, self._github, self._repo = task, github, repo
        self._attachments = _attachments_of(task, github)
        self._failures: list[str] = []
        self._seen: Counter[str] = Counter()

    def take(self, link: Link) -> None:
        if isinstance(link, OutsideLink):
            self.outside.append(truncate(link.url, 100))
            self._seen["outside image"] += link.is_image
            return
        is_guess = isinstance(link, CommitLink) and link.is_guess
        kind = "attachment" if isinstance(link, AttachmentLink) else "guess" if is_guess else "link"
        self._seen[kind] += 1
        if self._seen[kind] > {"attachment": MOST_ATTACHMENTS, "link": MOST_LINKS, "guess": _MOST_GUESSES}[kind]:
            return
        try:
            if text := self._read(link):
                # Redacting comes first: once cut short, a secret is no longer recognised.
                self.evidence[_name(link)] = shorten(self._github.connection.redactor.text(text), MAX_CHARACTERS)
        except DarnerError as error:
            if not is_guess:
                self._failures.append(f"The {_name(link)} was left out. {error}")

    def notes(self) -> list[str]:
        notes = list(self._failures)
        for kind, most in (("attachment", MOST_ATTACHMENTS), ("link", MOST_LINKS)):
            if self._seen[kind] > most:
                notes.append(f"Darner reads {most} {kind}s, so it left out the last {self._seen[kind] - most:,}.")
        if images := self._seen["outside image"]:
            notes.append(
                f"Darner fetches only what is attached here, so it left out {counted(images, 'image')} on other hosts."
            )
        return notes

    def _read(self, link: AttachmentLink | IssueLink | CommitLink | CodeLink) -> str:
        match link:
            case AttachmentLink():
                return self._attachment(link.url)
            case IssueLink():
                return self._issue(link.number)
            case CommitLink():
                message, files = HistoryApi(self._github.connection).read_commit(link.sha)
                return f"{message}\n\n{_diff(files)}"
            case CodeLink():
                return self._code(link)

    def _attachment(self, url: str) -> str:
        """Return a file's text. An image is kept apart, and has none."""
        content = self._attachments.download(url, MAX_BYTES)
        if media_type := next((name for name, start in _IMAGE_TYPES.items() if re.match(start, content)), None):
            digest = hashlib.sha256(content).hexdigest()
            self.images.append(Image(url=url, media_type=media_type, sha256=digest, data=content))
            return ""
        text = self._github.connection.redactor.text(_as_text(content))
        is_long_log = len(text) > MAX_CHARACTERS and re.search(r"\.(log|txt|out)$", url, re.IGNORECASE)
        return digest_log(io.BytesIO(text.encode(errors="replace"))).text if is_long_log else text or "(empty)"

    def _issue(self, number: int) -> str:
        issues, as_of = self._github.issues, self._task.asked_at
        try:
            issue = issues.get(number)
        except NotFound as error:
            raise _LeftOut("There is none of that number that the token may read.") from error
        is_unchanged = as_of is None or issue.updated_at <= as_of
        if as_of and not is_unchanged:
            changes = [edit.at for edit in (*issues.edits(issue), *issues.renamings(number))]
            if any(moment > as_of for moment in [issue.created_at or issue.updated_at, *changes]):
                raise _LeftOut("It was written or edited after this task was given.")
        said = [
            f"{comment.author} wrote:\n{strip_hidden(comment.body)}"
            for comment in issues.first_comments(number, _MOST_COMMENTS)
            if (as_of is None or comment.updated_at <= as_of) and not read_marker(comment.body)
        ]
        opening = f"{strip_hidden(issue.title)} (by {issue.author})\n\n{strip_hidden(issue.body or '')}"
        return "\n\n".join(filter(None, [opening, *said, self._diff_of(issue, is_unchanged=is_unchanged)]))

    def _diff_of(self, issue: Issue, *, is_unchanged: bool) -> str:
        if not issue.is_pull_request:
            return ""
        pulls, as_of = self._github.pulls, self._task.asked_at
        if not is_unchanged:
            merged_at = pulls.get(issue.number).merged_at
            if not (merged_at and as_of and merged_at <= as_of):
                self._failures.append(
                    f"The diff of #{issue.number} was left out. It may have changed since this task was given."
                )
                return ""
        return _diff(pulls.files(issue.number, _MOST_FILES))

    def _code(self, link: CodeLink) -> str:
        ref, _, path = link.place.partition("/")
        if {"", ".", ".."} & set(link.place.split("/")):
            raise _LeftOut("That is not the address of a file.")
        if re.fullmatch(r"[0-9a-f]{7,64}", ref):
            content: bytes | None = self._github.git.file(ref, path)
        elif link.place.startswith(f"{self._task.target}/"):
            content = self._repo.read(self._task.base, link.place.removeprefix(f"{self._task.target}/"))
        else:
            raise _LeftOut("It names a branch or a tag, which can move. Link to a commit.")
        if content is None:
            raise _LeftOut("There is no such file, or it is over 1 MB.")
        lines = list(enumerate(_as_text(content).split("\n"), 1))
        if link.first_line and link.last_line:
            lines = lines[max(link.first_line - 1 - _LINES_AROUND, 0) : link.last_line + _LINES_AROUND]
        if not lines:
            raise _LeftOut("The file has no such line.")
        return "\n".join(f"{number}\t{line.rstrip()}" for number, line in lines)


def _name(link: AttachmentLink | IssueLink | CommitLink | CodeLink) -> str:
    match link:
        case AttachmentLink():
            return f"attachment {truncate(unquote('/'.join(link.url.split('/')[-2:])), 100)}"
        case IssueLink():
            return f"linked issue or pull request {link.number}"
        case CommitLink():
            return f"linked commit {link.sha[:12]}"
        case CodeLink():
            lines = f", lines {link.first_line}-{link.last_line}" if link.first_line else ""
            return f"linked code {truncate(link.place, 200)}{lines}"


def _as_text(content: bytes) -> str:
    text = decode(content)
    if "\0" in text.rstrip("\0") or content.startswith(b"%PDF"):
        raise _LeftOut("It is neither text nor a PNG, JPEG, GIF or WebP image.")
    return text


def _diff(files: Iterable[ChangedFile]) -> str:
    return "\n".join(f"--- {file.filename}\n{file.patch or '(binary, or too large)'}" for file in files)
