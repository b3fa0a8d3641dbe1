"""`AGENTS.md` and `CLAUDE.md`, read from a trusted commit. A nested one loads when its folder is first touched."""

import posixpath
import re
from collections.abc import Collection
from pathlib import PurePosixPath

from agent.config.text import decode
from agent.tools.cutting import cut_middle
from agent.tools.shown import Shown
from agent.workspace.repository import Repository

_NAMES = ("AGENTS.md", "CLAUDE.md")
_MENTION = re.compile(r"`([\w.-]+(?:/[\w.-]+)+\.\w{1,5})`|\]\(([\w./-]+\.\w{1,5})\)")


class Guides:
    def __init__(self, repo: Repository, trusted: str) -> None:
        self._repo = repo
        self._trusted = trusted
        self._files = frozenset(repo.list_files(trusted))

    def for_path(self, path: str, shown: Shown) -> str:
        """The guides that apply to `path` and that the conversation has not seen, outermost first."""
        folders = reversed(PurePosixPath(path).parents)
        candidates = (str(folder / name) for folder in folders for name in _NAMES)
        new = [each for each in candidates if each in self._files and shown.first_sight_of_guide(each)]
        return "\n\n".join(filter(None, map(self._render, new)))

    def _render(self, path: str) -> str:
        text = decode(self._repo.read(self._trusted, path) or b"").strip()
        # A link, or an import of the other guide, holds nothing but that guide's name.
        if text.lstrip("@./") in ("", *_NAMES):
            return ""
        gone = stale_references(text, posixpath.dirname(path), self._files)
        warning = (
            f"\n(It mentions files that do not exist, so parts may be outdated: {', '.join(gone)})" if gone else ""
        )
        return f'<maintainers_guide path="{path}">\n{cut_middle(text)}\n</maintainers_guide>{warning}'


def stale_references(text: str, folder: str, files: Collection[str]) -> list[str]:
    mentioned = dict.fromkeys(code or link for code, link in _MENTION.findall(text))
    return [
        path
        for path in mentioned
        if not any(posixpath.normpath(posixpath.join(root, path.lstrip("/"))) in files for root in (folder, ""))
    ]
