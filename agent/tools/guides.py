"""`AGENTS.md` and `CLAUDE.md`, read from a trusted commit. A nested one loads when its folder is first touched."""

import posixpath
import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath
from urllib.parse import unquote

from agent.config.text import decode
from agent.tools.cutting import cut_middle
from agent.tools.shown import Shown
from agent.workspace.repository import Repository

_NAMES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")
_MOST_IMPORTS = 5
_MOST_NAMED = 10
# A line that stands for another text: `@docs/style.md`, or all that git stores of a symbolic link.
_IMPORT = re.compile(r"^[ \t]*(?:[-*] )?@([\w./-]+\.md)[ \t]*$|\A([\w./-]+\.md)\Z", re.MULTILINE)
_MENTION = re.compile(
    r"`(?P<code>[\w.-]+(?:/[\w.-]+)*(?:/[\w.-]*\w\.[A-Za-z]\w{0,5}|/))(?::[\w:.-]+)?`"
    r"|\]\((?P<link>[\w./%-]+)(?:#[^)\s]*)?\)"
    r"|(?<!\S)@(?P<imported>[\w./-]+\.md)\b"
)
_FENCED = re.compile(r"^[ \t]*(```|~~~).*?^[ \t]*\1", re.MULTILINE | re.DOTALL)
# Examples, addresses, and what a build makes.
_NO_FILE_OF_OURS = re.compile(
    r"(^|/)(path/to|foo|node_modules|dist|build|target|coverage|\.venv|venv|\.git)/|^[\w.-]+\.(com|org|io|dev|net)/"
)


class Guides:
    def __init__(self, repo: Repository, trusted: str) -> None:
        self._repo = repo
        self._trusted = trusted
        self._files = frozenset(repo.list_files(trusted))

    def for_path(self, path: str, shown: Shown) -> str:
        """Render the guides that apply to `path` and that the conversation has not seen, outermost first."""
        folders = reversed(PurePosixPath(path).parents)
        found = (guide for folder in folders for name in _NAMES for guide in self._load(str(folder / name), shown))
        # Many a CLAUDE.md is a copy of the AGENTS.md beside it.
        first_of_each: dict[str, str] = {}
        for guide, text in found:
            first_of_each.setdefault(text, guide)
        return "\n\n".join(self._render(guide, text) for text, guide in first_of_each.items())

    def _load(self, path: str, shown: Shown, *, depth: int = 2) -> Iterator[tuple[str, str]]:
        """Yield a guide, and then those that it imports."""
        if path not in self._files or not shown.first_sight_of_guide(path):
            return
        text = decode(self._repo.read(self._trusted, path) or b"").replace("\r\n", "\n").strip()
        names = [named or linked for named, linked in _IMPORT.findall(_FENCED.sub("", text))]
        imports = [posixpath.normpath(posixpath.join(posixpath.dirname(path), name)) for name in names]
        if _IMPORT.sub("", text).strip() or not self._files.issuperset(imports):
            yield path, text
        for imported in imports[:_MOST_IMPORTS] if depth else ():
            yield from self._load(imported, shown, depth=depth - 1)

    def _render(self, path: str, text: str) -> str:
        guide = f'<maintainers_guide path="{path}">\n{cut_middle(text)}\n</maintainers_guide>'
        if gone := stale_references(text, posixpath.dirname(path), self._files):
            named = ", ".join(gone[:_MOST_NAMED])
            return f"{guide}\n(It mentions paths that the repository does not have, so parts may be outdated: {named})"
        return guide


def stale_references(text: str, folder: str, files: Collection[str]) -> list[str]:
    """List the paths that a guide mentions and the repository lacks.

    A link must lead somewhere. A path in backticks may leave out its first folders, as people's do.
    """
    mentions = list(_MENTION.finditer(_FENCED.sub("", text)))
    everything = "".join(f"\n/{path}/" for path in files) if mentions else ""
    gone = []
    for mention in mentions:
        written = mention["code"] or mention["link"] or mention["imported"]
        path = unquote(written).lstrip("/")
        places = [posixpath.normpath(posixpath.join(root, path)) for root in (folder, "")]
        # A link that leads out of the repository is one to another page of its host.
        exists = places[0].startswith("..") or any(each == "." or f"\n/{each}/" in everything for each in places)
        loosely = mention["code"] and (f"/{places[1]}/" in everything or _NO_FILE_OF_OURS.search(path))
        if not (exists or loosely):
            gone.append(written)
    return list(dict.fromkeys(gone))
