"""When one claim says all that another did, in other words."""

import re

from gates.tamper.model import ERROR_MESSAGE, STRENGTH, Expectation, Relation, Test
from gates.tamper.syntax.node import NOTHING, NULL, Node, listed

_HAS_VALUE = frozenset({"is_ok", "is_some", "isPresent"})
_AS_RECORD = frozenset({"asdict", "_asdict", "vars", "dict", "to_dict", "model_dump", "toJSON"})
_UNWRAPS = frozenset({"unwrap", "orElseThrow"})
_CLEAN_UP = re.compile(r"(?i)close|stop|shutdown|remove(?:all)?|unlink|rmtree|(?:mock)?restore|dispose")
_DOES_CLEAN_UP = frozenset({"Cleanup", "TempDir", "addCleanup", "addfinalizer", "after", "teardown", "onTestFinished"})


def implies(new: Expectation, old: Expectation) -> bool:
    if old.relation in (Relation.RUNS, Relation.EXISTS) and new.subject.contains(old.subject):
        return True
    if old.relation is Relation.TRUE and new.relation is Relation.EQUAL and new.subject.name.startswith("call_"):
        return new.subject.receiver.code == old.subject.code and new.expected.text != "0"  # So the mock was called.
    is_inside_record = (old.relation, new.relation) == (Relation.EQUAL, Relation.PART)
    if is_inside_record and old.subject.code != new.subject.code and (field := _field(old.subject, new)):
        return field.code == old.expected.code
    if old.subject is ERROR_MESSAGE and new.relation is Relation.EQUAL and new.expected.name == "Err":
        return True  # A panic became an error value, which is compared whole.
    if ERROR_MESSAGE in (old.subject, new.subject) and old.subject is not new.subject:
        return _has_same_message(old, new)
    whole = _without_conversion(new.subject)
    if new.relation is Relation.EQUAL and old.subject.contains(whole) and whole.size > 1:
        return new.strength > old.strength or old.subject.code != whole.code
    is_helper = new.relation is Relation.CUSTOM and new.subject is NOTHING and old.relation is not Relation.CUSTOM
    return is_helper and bool(old.names & new.names or old.literals) and old.literals <= new.literals


def goes_without_saying(claim: Expectation, old: Test, new: Test) -> bool:
    """Tell whether the new test fails by itself where the claim is false, or leaves that step to its framework."""
    if claim.relation is Relation.TRUE and claim.subject.name in _HAS_VALUE:
        return claim.subject.receiver.code in _unwrapped(new)
    steps = [node for node in claim.subject.find("call") if _CLEAN_UP.fullmatch(node.name)]
    if steps and (claim.relation is Relation.RUNS or claim.expected.code == NULL.code):
        return not _DOES_CLEAN_UP.isdisjoint(new.actions.names - old.actions.names)
    is_no_error = claim.subject.code in ("err", "error") and claim.expected.code in (NULL.code, NOTHING.code)
    return is_no_error and "callback" in old.tags - new.tags


def discarded_result(old: Test, new: Test) -> Node | None:
    """Find a Rust call that the test unwrapped, and whose error it now throws away."""
    given_up = _unwrapped(old) - _unwrapped(new)
    return next((step for step in new.actions.parts if step.name == "ok" and step.receiver.code in given_up), None)


def _unwrapped(test: Test) -> set[str]:
    used = listed([test.actions, *(check.claim.subject for check in test.checks if not check.obstacles)])
    return {node.receiver.code for node in used.walk() if node.name in _UNWRAPS}


def _without_conversion(value: Node) -> Node:
    """Return the `user` of `asdict(user)` or `user.model_dump()`."""
    if value.kind != "call" or value.name not in _AS_RECORD or len(value.parts) > 2 or value.body.kind == "keyword":
        return value
    return value.body if value.arguments else value.receiver


def _field(path: Node, record: Expectation) -> Node | None:
    """Return what a partial match of a record expects at `subject.a.b`."""
    if path.code == record.subject.code:
        return record.expected
    owner = _field(path.body, record) if path.kind == "attr" else None
    return owner.keyword(path.text) if owner else None


def _has_same_message(old: Expectation, new: Expectation) -> bool:
    """Tell whether both expect one error text, be it matched where it is raised or asserted afterwards."""
    before, after = (re.sub(r"[\\^$]", "", "".join(sorted(claim.expected.literals))).strip('"') for claim in (old, new))
    return bool(before) and before in after and new.strength >= STRENGTH[Relation.PART]
