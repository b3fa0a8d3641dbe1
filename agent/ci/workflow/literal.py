"""Writes one entry of a matrix into a job's YAML, so that it stands without the matrix."""

import json
import re
from collections.abc import Mapping
from typing import Any

from agent.ci.workflow.expressions import EXPRESSION, Contexts, Unresolved, as_text, evaluate, render, value_of

_REFERENCE = re.compile(r"'(?:[^']|'')*'|(?<![\w.-])((?:matrix|inputs)(?:\.[\w-]+|\['[^']*'\])*)")
# These mean something only in the job that they were written for.
_ELSEWHERE = re.compile(r"(?<![\w.'-])(?:matrix|inputs|needs|strategy)\b[\w.\[\]'-]*")


def written_in(value: Any, contexts: Contexts) -> Any:
    if isinstance(value, Mapping):
        return {key: written_in(item, contexts) for key, item in value.items()}
    if isinstance(value, list):
        return [written_in(item, contexts) for item in value]
    if not isinstance(value, str):
        return value
    try:
        known = value_of(value, contexts)
    except Unresolved:
        text = render(value, contexts).text
        return EXPRESSION.sub(lambda found: "${{" + with_literals(found[1], contexts) + "}}", text)
    return known if isinstance(known, bool | dict | list) else as_text(known)


def with_literals(expression: str, contexts: Contexts) -> str:
    """An expression that only the runner can evaluate, with what is known of it filled in."""

    def replace(found: re.Match[str]) -> str:
        try:
            value = evaluate(found[1], contexts) if found[1] else None
        except Unresolved:
            return found[0]
        return literal(value) if found[1] else found[0]

    return _REFERENCE.sub(replace, expression)


def foreign_references(value: Any) -> list[str]:
    if isinstance(value, Mapping | list):
        items = value.values() if isinstance(value, Mapping) else value
        return [reference for item in items for reference in foreign_references(item)]
    expressions = (re.sub(r"'[^']*'(?!\])", "''", found[1]) for found in EXPRESSION.finditer(str(value)))
    return [reference for expression in expressions for reference in _ELSEWHERE.findall(expression)]


def literal(value: Any) -> str:
    if isinstance(value, dict | list):
        return f"fromJSON({literal(json.dumps(value))})"
    if isinstance(value, bool):
        return as_text(value)
    return "'" + as_text(value).replace("'", "''") + "'"
