"""Evaluates `${{ }}` as far as the known contexts allow. What they do not hold is reported, never guessed."""

import json
import math
import operator
import re
from collections import deque
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

Contexts = Mapping[str, Any]
NO_CONTEXTS: Contexts = MappingProxyType({})

EXPRESSION = re.compile(r"\$\{\{((?:'[^']*'|[^'}])*+)\}\}")
MAX_CHARACTERS = 100_000

_TOKEN = re.compile(r"'(?:[^']|'')*'|0x[\da-fA-F]+|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?|[\w-]+|[=!<>]=|&&|\|\||\S")
_LITERALS = {"true": True, "false": False, "null": None}
_LEVELS = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="))
_COMPARISONS = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge
}  # fmt: skip


class Unresolved(Exception):
    """The value is known only to the runner."""


class Partial(dict[str, Any]):
    """A context of which only some entries are known. In any other mapping, a missing entry is null."""


class Rendered(NamedTuple):
    text: str
    """Unresolved expressions stand in it as they were written."""
    unresolved: tuple[str, ...]


_UNKNOWN = Partial()


def evaluate(expression: str, contexts: Contexts) -> Any:
    """The value of an expression without its braces. Raises Unresolved."""
    try:
        value = _Parser(expression, contexts).whole()
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise Unresolved(expression) from error
    if isinstance(value, Partial):
        raise Unresolved(expression)
    return value


def render(text: str, contexts: Contexts) -> Rendered:
    unresolved = []

    def replace(found: re.Match[str]) -> str:
        try:
            return as_text(evaluate(found[1], contexts))
        except Unresolved:
            unresolved.append(found[0])
            return found[0]

    rendered = EXPRESSION.sub(replace, text)
    if len(rendered) > MAX_CHARACTERS:  # Variables that repeat each other can make a small file enormous.
        return Rendered(text, tuple(found[0] for found in EXPRESSION.finditer(text)))
    return Rendered(rendered, tuple(unresolved))


def value_of(value: Any, contexts: Contexts) -> Any:
    """YAML data with its expressions evaluated. One that stands alone keeps its type. Raises Unresolved."""
    if isinstance(value, dict):
        return {key: value_of(item, contexts) for key, item in value.items()}
    if isinstance(value, list):
        return [value_of(item, contexts) for item in value]
    if not isinstance(value, str):
        return value
    if alone := EXPRESSION.fullmatch(value.strip()):
        return evaluate(alone[1], contexts)
    text, unresolved = render(value, contexts)
    if unresolved:
        raise Unresolved(unresolved[0])
    return text


def as_text(value: object) -> str:
    """As the runner writes a value: an unquoted 3.10 is `3.1`."""
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value).lower()
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


class _Parser:
    """Evaluates as it reads. An unknown value spreads, except past an operator that does not look at it."""

    def __init__(self, expression: str, contexts: Contexts) -> None:
        self._tokens = deque([*_TOKEN.findall(expression), ""])
        self._contexts = Partial(contexts)

    def whole(self) -> Any:
        return self._until("")

    def _until(self, end: str) -> Any:
        value = self._binary()
        if not self._take(end):
            raise ValueError(f"expected {end!r}")
        return value

    def _take(self, *tokens: str) -> list[str]:
        return [self._tokens.popleft()] if self._tokens[0] in tokens else []

    def _binary(self, level: int = 0) -> Any:
        if level == len(_LEVELS):
            return self._unary()
        left = self._binary(level + 1)
        while taken := self._take(*_LEVELS[level]):
            left = _combine(taken[0], left, self._binary(level + 1))
        return left

    def _unary(self) -> Any:
        if self._take("!"):
            value = self._unary()
            return value if isinstance(value, Partial) else not _is_true(value)
        value = self._primary()
        while taken := self._take(".", "["):
            value = _member(value, self._tokens.popleft() if taken == ["."] else self._until("]"))
        return value

    def _primary(self) -> Any:
        token: str = self._tokens.popleft()
        if token == "(":
            return self._until(")")
        if token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if re.match(r"-?\d", token):
            return int(token, 16) if token.startswith("0x") else float(token)
        if token in _LITERALS:
            return _LITERALS[token]
        return self._call(token.lower()) if self._take("(") else _member(self._contexts, token)

    def _call(self, name: str) -> Any:
        arguments = []
        while not self._take(")"):
            arguments.append(self._binary())
            self._take(",")
        known = name in _FUNCTIONS and not any(isinstance(argument, Partial) for argument in arguments)
        return _FUNCTIONS[name](*arguments) if known else _UNKNOWN


def _combine(sign: str, left: Any, right: Any) -> Any:
    if isinstance(left, Partial):
        return _UNKNOWN
    if sign in ("&&", "||"):
        return right if _is_true(left) == (sign == "&&") else left
    if isinstance(right, Partial):
        return _UNKNOWN
    if isinstance(left, str) and isinstance(right, str):
        return _COMPARISONS[sign](left.lower(), right.lower())
    return _COMPARISONS[sign](_number(left), _number(right))


def _member(owner: Any, key: Any) -> Any:
    if isinstance(key, Partial) or key == "*":
        return _UNKNOWN
    if isinstance(owner, Mapping):
        missing = _UNKNOWN if isinstance(owner, Partial) else None
        return next((value for name, value in owner.items() if name.lower() == as_text(key).lower()), missing)
    return owner[int(key)] if isinstance(owner, list) and 0 <= _number(key) < len(owner) else None


def _is_true(value: Any) -> bool:
    return isinstance(value, list | dict) or bool(value)


def _number(value: Any) -> float:
    try:
        return float(value) if _is_true(value) else 0.0
    except (ValueError, TypeError):
        return math.nan


def _contains(whole: Any, part: Any) -> bool:
    if isinstance(whole, list):
        return any(_combine("==", item, part) for item in whole)
    return as_text(part).lower() in as_text(whole).lower()


def _format(template: Any, *values: Any) -> str:
    text = re.sub(r"\{\{|\}\}|\{(\d+)\}", lambda at: as_text(values[int(at[1])]) if at[1] else at[0][0], template)
    if len(text) > MAX_CHARACTERS:
        raise ValueError("too long")
    return text


def _join(items: Any, separator: Any = ",") -> str:
    return as_text(separator).join(map(as_text, items if isinstance(items, list) else [items]))


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "contains": _contains,
    "startswith": lambda text, start: as_text(text).lower().startswith(as_text(start).lower()),
    "endswith": lambda text, end: as_text(text).lower().endswith(as_text(end).lower()),
    "format": _format,
    "join": _join,
    "tojson": lambda value: json.dumps(value, indent=2),
    "fromjson": lambda text: json.loads(as_text(text)),
}
