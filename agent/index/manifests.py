"""Read projects' manifests forgivingly: a broken one says nothing."""

import json
import re
from typing import Any

# tsconfig.json allows comments and trailing commas. Strings are matched first, so that theirs are kept.
_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_TRAILING_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[}\]])')


def read_json(text: str) -> object:
    try:
        return json.loads(_TRAILING_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)))
    except (ValueError, RecursionError):
        return None


def read_toml(text: str) -> object:
    import tomllib  # Most questions need no manifest.

    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError):
        return None


def table_at(data: object, *keys: str) -> dict[str, Any]:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def text_at(data: object, *keys: str) -> str:
    value = table_at(data, *keys[:-1]).get(keys[-1])
    return value if isinstance(value, str) else ""


def strings_in(value: object) -> list[str]:
    """Every string in a value, however it is nested."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in strings_in(item)]
    return [value] if isinstance(value, str) else []
