"""Converts Jira's documents to Markdown for a model, and a comment's blocks to either of Jira's formats."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from typing import Any, Literal
from urllib.parse import quote

from agent.safety.markdown import code_block

Node = Mapping[str, Any]

_MARKUP = re.compile(r"[][{}*_?+^~!|#&\\<>()-]")


def as_text(body: object) -> str:
    """Data Center sends wiki markup, which is readable as it is."""
    return (_render(body) if isinstance(body, Mapping) else str(body or "")).replace("\r\n", "\n").strip()


def _render(node: Node) -> str:
    return _RENDERERS.get(node.get("type", ""), _container)(node)


def _children(node: Node) -> list[str]:
    return [_render(child) for child in node.get("content") or []]


def _attribute(node: Node, *names: str) -> str:
    attributes = node.get("attrs") or {}
    return next((str(attributes[name]) for name in names if attributes.get(name)), "")


def _container(node: Node) -> str:
    own = _attribute(node, "text", "title", "url", "shortName")
    return "\n\n".join(filter(None, [own, *_children(node)]))


def _inline(node: Node) -> str:
    return "".join(_children(node))


def _text(node: Node) -> str:
    text = str(node.get("text", ""))
    marks = {mark.get("type"): mark for mark in node.get("marks") or []}
    text = f"`{text}`" if "code" in marks else text
    # What is struck out is no longer asked for.
    text = f"~~{text}~~" if "strike" in marks else text
    address = _attribute(marks.get("link", {}), "href")
    return f"[{text}]({address})" if address and address != text else text


def _list(node: Node) -> str:
    bullet = "1. " if node["type"] == "orderedList" else "- "
    return "\n".join(bullet + item.replace("\n", "\n" + " " * len(bullet)) for item in _children(node))


def _date(node: Node) -> str:
    milliseconds = _attribute(node, "timestamp")
    fits = milliseconds.isdecimal() and len(milliseconds) <= 13
    return f"{datetime.fromtimestamp(int(milliseconds) / 1000, UTC):%Y-%m-%d}" if fits else milliseconds


_RENDERERS: dict[str, Callable[[Node], str]] = {
    "text": _text,
    "paragraph": _inline,
    "decisionItem": _inline,
    "hardBreak": lambda _: "\n",
    "rule": lambda _: "---",
    "date": _date,
    "heading": lambda node: f"## {_inline(node)}",
    "codeBlock": lambda node: code_block(_inline(node), _attribute(node, "language")),
    "blockquote": lambda node: "> " + _container(node).replace("\n", "\n> "),
    "bulletList": _list,
    "orderedList": _list,
    "taskList": _list,
    "listItem": lambda node: "\n".join(_children(node)),
    "taskItem": lambda node: f"[{'x' if _attribute(node, 'state') == 'DONE' else ' '}] {_inline(node)}",
    "table": lambda node: "\n".join(_children(node)),
    "tableRow": lambda node: "| " + " | ".join(" ".join(cell.split()) for cell in _children(node)) + " |",
    "media": lambda node: f"(An attachment that Darner cannot read: {_attribute(node, 'alt') or 'no name'})",
}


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
