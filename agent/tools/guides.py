"""The maintainers' guides and skills, read from a trusted commit. A guide loads when a file of its is first touched."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from agent.config.text import decode
from agent.config.yamlfile import plain, read_yaml
from agent.errors import BadInput
from agent.text import truncate
from agent.tools.cutting import cut_middle
from agent.tools.shown import Shown
from agent.workspace.repository import Repository
from gates.policy import path_matcher

_NAMES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", ".github/copilot-instructions.md")
_INSTRUCTIONS = re.compile(r"\.github/instructions/.+\.instructions\.md")
_SKILL = re.compile(r"(\.(?:github|claude|agents)/skills/.+)/SKILL\.md")
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?)^---[ \t]*$", re.MULTILINE | re.DOTALL)
_MOST_SKILLS = 50
_MOST_INSTRUCTIONS = 200
_MOST_PATTERNS = 100
_DESCRIPTION_CHARACTERS = 400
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


@dataclass(frozen=True)
class Skill:
    folder: str
    description: str


class Guides:
    def __init__(self, repo: Repository, trusted: str) -> None:
        self._repo = repo
        self._trusted = trusted
        self._files = frozenset(repo.list_files(trusted))

    def for_path(self, path: str, shown: Shown) -> str:
        """Render the guides that apply to `path` and that the conversation has not seen, outermost first."""
        folders = reversed(PurePosixPath(path).parents)
        paths = [str(folder / name) for folder in folders for name in _NAMES]
        paths += [guide for guide, applies_to in self._instructions.items() if applies_to(path)]
        found = (guide for each in paths for guide in self._load(each, shown))
        # Many a CLAUDE.md is a copy of the AGENTS.md beside it.
        first_of_each: dict[str, str] = {}
        for guide, text in found:
            first_of_each.setdefault(text, guide)
        guides = [self._render(guide, text) for text, guide in first_of_each.items()]
        if self.skills and shown.first_sight_of_guide("the skills"):
            listed = "\n".join(f"- {name}: {skill.description}" for name, skill in self.skills.items())
            guides.append(f"The maintainers' skills. If one fits your work, read it with read_skill first.\n{listed}")
        return "\n\n".join(guides)

    @cached_property
    def skills(self) -> dict[str, Skill]:
        """Find the skills that a model may use, by name."""
        found: dict[str, Skill] = {}
        for match in filter(None, map(_SKILL.fullmatch, sorted(self._files))):
            fields, body = split_front_matter(self.read(match[0]))
            name = " ".join(str(fields.get("name") or posixpath.basename(match[1])).split())[:64]
            description = " ".join(str(fields.get("description") or body.partition("\n\n")[0]).split())
            if str(fields.get("disable-model-invocation")).lower() != "true":
                found.setdefault(name, Skill(match[1], truncate(description, _DESCRIPTION_CHARACTERS)))
            if len(found) == _MOST_SKILLS:
                break
        return found

    def files_in(self, folder: str) -> list[str]:
        return sorted(path.removeprefix(f"{folder}/") for path in self._files if path.startswith(f"{folder}/"))

    def read(self, path: str) -> str:
        return decode(self._repo.read(self._trusted, path) or b"").strip()

    @cached_property
    def _instructions(self) -> dict[str, Callable[[str], bool]]:
        """Find Copilot's instruction files, each with the test for the paths that it is about."""
        found = {}
        for path in sorted(filter(_INSTRUCTIONS.fullmatch, self._files))[:_MOST_INSTRUCTIONS]:
            fields, _ = split_front_matter(self.read(path))
            if not re.search("coding-agent|cloud-agent", str(fields.get("excludeAgent"))):
                with suppress(ValueError):
                    found[path] = path_matcher(_patterns(fields.get("applyTo") or ""))
        return found

    def _load(self, path: str, shown: Shown, *, depth: int = 2) -> Iterator[tuple[str, str]]:
        """Yield a guide, and then those that it imports."""
        if path not in self._files or not shown.first_sight_of_guide(path):
            return
        text = split_front_matter(self.read(path))[1] if _INSTRUCTIONS.fullmatch(path) else self.read(path)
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


def split_front_matter(text: str) -> tuple[Mapping[str, Any], str]:
    """Split a Markdown file into the fields at its top and the rest."""
    match = _FRONT_MATTER.match(text)
    if match is None:
        return {}, text
    try:
        fields = plain(read_yaml(match[1].encode(errors="replace"), "The front matter"))
    except BadInput:
        # People write `applyTo: **/*.py`, or a colon in a description, and other tools let them.
        fields = {key: value.strip().strip("'\"") for key, value in re.findall(r"(?m)^([\w-]+):(.*)$", match[1])}
    return fields if isinstance(fields, dict) else {}, text[match.end() :].strip()


def _patterns(apply_to: object) -> list[str]:
    """Turn globs such as `src/**/*.{ts,tsx}, *.md` into patterns as in `.gitignore`, which have no braces."""
    text = ",".join(map(str, apply_to)) if isinstance(apply_to, list) else str(apply_to)
    waiting = re.findall(r"(?:\{[^{}]*\}|[^,])+", text)
    patterns: list[str] = []
    while waiting and len(patterns) < _MOST_PATTERNS:
        glob = waiting.pop().strip().strip("'\"").removeprefix("./")
        if braces := re.search(r"\{([^{}]*)\}", glob):
            waiting += [glob[: braces.start()] + each.strip() + glob[braces.end() :] for each in braces[1].split(",")]
        else:
            patterns.append(glob)
    return patterns[::-1]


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
