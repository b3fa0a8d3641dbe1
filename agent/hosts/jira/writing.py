"""A comment as a list of blocks. In either of Jira's formats, a block's text stays text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal
from urllib.parse import quote

_MARKUP = re.compile(r"[][{}*_?+^~!|#&\\<>()-]")


@dataclass(frozen=True)
class Block:
    kind: Literal["heading", "paragraph", "item", "code"]
    text: str
    link: str | None = None


def as_document(blocks: Sequence[Block]) -> dict[str, Any]:
    """Atlassian Document Format, which refuses empty text."""
    content: list[dict[str, Any]] = []
    for kind, group in groupby((block for block in blocks if block.text.strip()), key=lambda block: block.kind):
        nodes = [_node(block) for block in group]
        items = [{"type": "listItem", "content": [node]} for node in nodes]
        content += [{"type": "bulletList", "content": items}] if kind == "item" else nodes
    return {"type": "doc", "version": 1, "content": content}


def as_wiki(blocks: Sequence[Block]) -> str:
    return "".join(_wiki(block) for block in blocks if block.text.strip()).strip()


def _node(block: Block) -> dict[str, Any]:
    text: dict[str, Any] = {
        "type": "text",
        "text": block.text if block.kind == "code" else " ".join(block.text.split()),
    }
    if block.link:
        text["marks"] = [{"type": "link", "attrs": {"href": block.link}}]
    if block.kind == "heading":
        return {"type": "heading", "attrs": {"level": 3}, "content": [text]}
    return {"type": "codeBlock" if block.kind == "code" else "paragraph", "content": [text]}


def _wiki(block: Block) -> str:
    if block.kind == "code":
        code = re.sub(r"(?i)\{(?=noformat)", "{\u200b", block.text)
        return f"\n{{noformat}}\n{code}\n{{noformat}}\n"
    # Entities, since a backslash is itself markup.
    text = _MARKUP.sub(lambda match: f"&#{ord(match[0])};", " ".join(block.text.split()))
    text = re.sub(r"^(h\d|bq)\.", r"\1&#46;", text)
    if block.link:
        text = f"[{text}|{quote(block.link, safe=':/?&=#%')}]"
    return {"heading": f"\nh3. {text}\n", "item": f"* {text}\n"}.get(block.kind, f"\n{text}\n")
