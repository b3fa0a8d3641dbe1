"""Finds what a text links to, as a reader of its page would see it. Nothing in code or in a hidden comment counts."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from markdown_it import MarkdownIt

from agent.hosts.github.attachments import is_attachment
from agent.safety.untrusted import strip_hidden

_CHARACTERS_READ = 70_000
_IN_HTML = re.compile(r"""<(\w+) (?:href|src)=["']([^"']+)""")
_IN_TEXT = re.compile(
    r"(?P<url>https?://[^\s<>]*[^\s<>.,:;!?)\]'\"*_~])"
    r"|(?<![\w/&-])(?:(?P<repository>[\w.-]+/[\w.-]+)?#|GH-)(?P<number>[1-9]\d{0,8})(?![\w-])"
    # A word of letters alone, or a number, is hardly ever a commit.
    r"|(?<![\w/#.-])(?=[a-f]*\d)(?=\d*[a-f])(?P<commit>[0-9a-f]{7,40})(?![\w/-])"
)
_COMMIT = re.compile(r"/(?:commit|pull/\d+/commits)/([0-9a-fA-F]{7,64})(?:[/.?#].*)?")
_ISSUE = re.compile(r"/(?:issues|pull)/([1-9]\d{0,8})(?:[/?#].*)?")
_CODE = re.compile(r"/(?:blob|blame)/([^?#]+)(?:\?[^#]*)?(?:#L(\d{1,9})(?:C\d+)?(?:-L(\d{1,9})(?:C\d+)?)?|#.*)?")


@dataclass(frozen=True)
class AttachmentLink:
    url: str


@dataclass(frozen=True)
class IssueLink:
    """An issue or a pull request."""

    number: int


@dataclass(frozen=True)
class CommitLink:
    sha: str
    # A bare id may be anything, such as a checksum, so nobody is told if it is no commit.
    is_guess: bool = False


@dataclass(frozen=True)
class CodeLink:
    # A commit or a branch, and then the path. Either may hold slashes.
    place: str
    first_line: int | None = None
    last_line: int | None = None


@dataclass(frozen=True)
class OutsideLink:
    """Another site or another repository. It is never fetched."""

    url: str
    is_image: bool = False


Link = AttachmentLink | IssueLink | CommitLink | CodeLink | OutsideLink


def links_in(text: str, server_url: str, repository: str) -> Iterator[Link]:
    """Yield a text's links in order. Those to other pages of this repository, such as a release, are passed over."""
    for found in _mentions(strip_hidden(text[:_CHARACTERS_READ])):
        if isinstance(found, OutsideLink):
            yield from filter(None, [_classify(found, server_url, repository)])
        elif found["commit"]:
            yield CommitLink(found["commit"], is_guess=True)
        elif (found["repository"] or repository).lower() == repository.lower():
            yield IssueLink(int(found["number"]))
        else:
            yield OutsideLink(found[0])


def _mentions(text: str) -> Iterator[OutsideLink | re.Match[str]]:
    """Yield each address, not yet classified, and each short reference."""
    in_link = False
    for token in (inner for block in MarkdownIt("commonmark").parse(text) for inner in block.children or [block]):
        if token.type in ("link_open", "link_close"):
            in_link = token.type == "link_open"
        if token.type in ("link_open", "image"):
            yield OutsideLink(str(token.attrs.get("href") or token.attrs.get("src")), is_image=token.type == "image")
        elif token.type in ("html_inline", "html_block"):
            for tag, address in _IN_HTML.findall(token.content):
                yield OutsideLink(html.unescape(address), is_image=tag.lower() == "img")
        elif token.type == "text" and not in_link:
            yield from (OutsideLink(each["url"]) if each["url"] else each for each in _IN_TEXT.finditer(token.content))


def _classify(link: OutsideLink, server_url: str, repository: str) -> Link | None:
    url, home = link.url, f"{server_url}/{repository}/"
    if is_attachment(url, server_url, repository):
        return AttachmentLink(url)
    if not url.lower().startswith(home.lower()):
        return link if re.match(r"https?://", url, re.IGNORECASE) else None
    path = url[len(home) - 1 :]
    if commit := _COMMIT.fullmatch(path):
        return CommitLink(commit[1].lower())
    if issue := _ISSUE.fullmatch(path):
        return IssueLink(int(issue[1]))
    if code := _CODE.fullmatch(path):
        lines = sorted(int(line) for line in code.groups()[1:] if line)
        return CodeLink(unquote(code[1]), *(lines[:1] + lines[-1:]))
    return None
