"""Finds tests that mock the very thing that they assert on."""

from collections.abc import Iterator

from gates.tamper.model import Relation, Test, equation
from gates.tamper.syntax.node import NOTHING, Node

_CONVERSIONS = frozenset({"len", "str", "list", "sorted", "round", "String", "int", "each"})


def mocked_subject(old: Test, new: Test) -> str | None:
    """Name something that the old checks called, and that the new test mocks."""
    fresh = new.mocks - old.mocks
    if not fresh:
        return None
    claims = (check.claim for check in old.checks if check.claim.relation is Relation.EQUAL)
    if forced := next((claim for claim in claims if equation(claim.subject, claim.expected) in fresh), None):
        return forced.subject.name or min(forced.subject.names, default="a value")
    return next((name.removesuffix("()") for name in called_by(old) if name in fresh), None)


def called_by(test: Test) -> list[str]:
    """List what a test's checks call. A function that is called by its bare name also comes as `name()`."""
    matchers = [name for check in test.checks if (via := check.claim.via) for name in (via, f"{via}()")]
    return matchers + [name for check in test.checks for name in _producers(check.claim.subject)]


def _producers(value: Node) -> Iterator[str]:
    """Yield the calls whose results make up the value. What is only passed to them is free to mock."""
    if value.kind == "call":
        yield value.name
        if value.receiver is NOTHING:
            yield f"{value.name}()"
        yield from _producers(value.body if value.name in _CONVERSIONS and value.arguments else value.receiver)
    elif value.kind in ("attr", "index") and value.name not in ("call_count", "call_args"):
        yield from _producers(value.parts[0])
