"""YAML with line numbers, and errors that point at the line."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError

from agent.config.text import decode
from agent.errors import BadInput

MAX_YAML_BYTES = 500_000
# Anchors let a small file stand for an enormous one.
MAX_YAML_VALUES = 200_000


def read_yaml(data: bytes, source: str) -> Any:
    if len(data) > MAX_YAML_BYTES:
        raise BadInput(f"{source} is larger than {MAX_YAML_BYTES // 1000} kB.")
    yaml = YAML()
    yaml.preserve_quotes = True
    try:
        with warnings.catch_warnings(action="ignore"):
            document = yaml.load(decode(data))
    except YAMLError as error:
        raise BadInput(_explain(error, source)) from error
    # The library lets these through for values that it cannot build, such as the date 2026-13-45.
    except (ValueError, TypeError, LookupError, AttributeError, AssertionError, RecursionError) as error:
        raise BadInput(f"{source} is not valid YAML: {error}.") from error
    _refuse_expansion(document, source)
    return document


def line_of(document: Any, location: Sequence[str | int]) -> int | None:
    """Find the line of the deepest part of `location` that the document has."""
    line = None
    for part in location:
        if isinstance(document, CommentedMap) and part in document:
            position = (document.lc.data or {}).get(part)
        elif isinstance(document, CommentedSeq) and isinstance(part, int) and part < len(document):
            position = document.lc.item(part)
        else:
            continue
        line = position[0] + 1 if position else line
        document = document[part]
    return line


def plain(value: Any) -> Any:
    """Convert parsed YAML to built-in types."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    for kind in (bool, str, int, float):
        if isinstance(value, kind):
            return kind(value)
    return value


def _explain(error: YAMLError, source: str) -> str:
    mark = getattr(error, "problem_mark", None)
    where = f"{source}, line {mark.line + 1}" if mark else source
    problem = getattr(error, "problem", None) or str(error).strip().partition("\n")[0]
    hint = " Indent with spaces, not tabs." if "\\t" in problem else ""
    return f"{where}: not valid YAML: {problem}.{hint}"


def _refuse_expansion(document: Any, source: str) -> None:
    waiting = [document]
    for _ in range(MAX_YAML_VALUES):
        if not waiting:
            return
        value = waiting.pop()
        if isinstance(value, Mapping):
            waiting.extend(value.values())
        elif isinstance(value, list):
            waiting.extend(value)
    raise BadInput(f"{source} expands to more than {MAX_YAML_VALUES:,} values.")
