"""Darner's parts of a pull request's body, placed under the headings of the repository's template.

Each part is fenced by comments, so that a later round replaces it and leaves what people wrote or ticked.
"""

import re
from collections.abc import Mapping

from markdown_it import MarkdownIt
from markdown_it.token import Token

from agent.config.text import decode
from agent.workspace.repository import Repository

MAX_TEMPLATE_BYTES = 10_000
_TEMPLATE = re.compile(r"(\.github/|docs/|)pull_request_template(\.md|\.txt|)", re.IGNORECASE)
_FOLDERS = (".github/", "", "docs/")
# The words of a heading that asks for each part. A heading gets the first part that fits it.
_ASKS_FOR = {
    "proof": r"\btest|verif|validat|\bqa\b|evidence",
    "link": r"issue|ticket|related|closes|fixes|jira",
    "risks": r"risk|impact",
    "description": r"summary|descri|what|why|change|overview|motivation|context|purpose",
}
_ONLY_BOXES = r"checklist|type of|kind of|changelog|breaking"
# These must be seen first.
_ON_TOP = "notices"
# These stay with the proof, wherever that goes.
_AFTER_PROOF = ("ci", "review")
_PART = re.compile(r"^<!-- darner:(\w+) -->[ \t]*\r?\n(.*?)^<!-- /darner:\1 -->", re.MULTILINE | re.DOTALL)


def read_template(repo: Repository, commit: str) -> str:
    """Empty if there is none, or if it would leave too little room for the proof."""
    listing = repo.git("ls-tree", "--name-only", commit, ".", ".github/", "docs/").decode(errors="replace")
    found = [match for name in listing.splitlines() if (match := _TEMPLATE.fullmatch(name))]
    first = min(found, key=lambda match: _FOLDERS.index(match[1].lower()), default=None)
    text = decode(repo.read(commit, first[0]) or b"") if first else ""
    return text.strip() if len(text.encode()) <= MAX_TEMPLATE_BYTES else ""


def lay_out(parts: Mapping[str, str], template: str) -> str:
    """A part that no heading asks for goes before the template if it introduces the change, and otherwise after it."""
    left = dict(parts)
    filled = []
    for heading, section in _sections(template):
        asked = (name for name, words in _ASKS_FOR.items() if name in left and re.search(words, heading))
        name = None if re.search(_ONLY_BOXES, heading) else next(asked, None)
        names = [name, *_AFTER_PROOF] if name == "proof" else [name]
        filled += [section, *(_fenced(each, left.pop(each)) for each in names if each and each in left)]
    before = [_fenced(name, left.pop(name)) for name in (_ON_TOP, "link", "description") if name in left]
    after = [_fenced(name, text) for name, text in left.items()]
    return "\n\n".join(filter(None, [*before, *filled, *after])) + "\n"


def with_parts(body: str, parts: Mapping[str, str]) -> str:
    """Replace these parts of the body. One that a person removed comes back at the end."""
    present = {match[1] for match in _PART.finditer(body)}
    renewed = _PART.sub(lambda match: _fenced(match[1], parts[match[1]]) if match[1] in parts else match[0], body)
    missing = [_fenced(name, text) for name, text in parts.items() if name not in present]
    return "\n\n".join(filter(None, [renewed.rstrip(), *missing])) + "\n"


def part_of(body: str, name: str) -> str | None:
    return next((match[2].strip() for match in _PART.finditer(body) if match[1] == name), None)


def size_around_parts(body: str) -> int:
    return len(_PART.sub("", body).encode(errors="replace"))


def _sections(template: str) -> list[tuple[str, str]]:
    """Each heading in lower case, with its section. A `#` in a code block or a comment starts none."""
    lines = template.split("\n")
    tokens = MarkdownIt("commonmark").disable("inline").parse(template)
    starts = {0: ""} | {
        token.map[0]: tokens[index + 1].content.lower()
        for index, token in enumerate(tokens)
        if token.map and token.level == 0 and (token.type == "heading_open" or _is_bold_line(tokens[index : index + 2]))
    }
    ends = [*list(starts)[1:], len(lines)]
    return [(starts[start], "\n".join(lines[start:end]).strip()) for start, end in zip(starts, ends, strict=True)]


def _is_bold_line(tokens: list[Token]) -> bool:
    return tokens[0].type == "paragraph_open" and bool(re.fullmatch(r"\*\*[^*\n]+\*\*:?", tokens[1].content))


def _fenced(name: str, text: str) -> str:
    inner = f"\n{text.strip()}\n\n" if text.strip() else ""
    return f"<!-- darner:{name} -->\n{inner}<!-- /darner:{name} -->"
