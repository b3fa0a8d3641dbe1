"""Finds, for each check of the base, the check of the head that stands for it."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from gates.tamper.comparison.pairing import overlap
from gates.tamper.comparison.strength import is_lossy
from gates.tamper.model import ERROR_MESSAGE, STRENGTH, Check, Claim, Relation
from gates.tamper.syntax.node import NOTHING, Node

Key = Callable[[Check], Hashable]


def identity(check: Check) -> Hashable:
    claim = check.claim
    return claim.relation, frozenset((claim.subject.code, claim.expected.code))


def identity_in_case(check: Check) -> Hashable:
    return identity(check), check.case.literals


def same_subject(check: Check) -> Hashable:
    return check.claim.subject.code if check.claim.subject is not NOTHING else check


def same_values(check: Check) -> Hashable:
    """The same input and the same demand, whatever the code under test is called now."""
    claim = check.claim
    return (claim.relation, claim.subject.literals, claim.expected.literals) if claim.literals else check


def same_case(check: Check) -> Hashable:
    return (check.case.literals, check.claim.relation) if check.case.literals else check


def same_demand(check: Check) -> Hashable:
    """A row is known by its input, so this does not hold for one."""
    claim = check.claim
    return (claim.relation, claim.expected.code) if check.case is NOTHING and claim.expected is not NOTHING else check


def match(wanted: Iterable[Check], offered: Iterable[Check], key: Key, *, reuse: bool = False) -> dict[Check, Check]:
    """Pairs checks with equal keys, the strongest and least hindered first."""
    free: dict[Hashable, list[Check]] = defaultdict(list)
    for check in sorted(offered, key=_rank):
        free[key(check)].append(check)
    pairs = {}
    for check in sorted(wanted, key=_rank):
        if candidates := free[key(check)]:
            pairs[check] = candidates[0] if reuse else candidates.pop(0)
    return pairs


def _rank(check: Check) -> tuple[bool, int, int]:
    return not check.can_fail, -check.claim.strength, len(check.obstacles)


def covering(old: Check, offered: Sequence[Check]) -> Check | None:
    """A check that demands all that `old` did in other words, alone or with its neighbours."""
    claim = old.claim
    whole = next((check for check in offered if _absorbs(check, claim)), None)
    if whole or not claim.expected.literals or claim.expected.size == 1:
        return whole
    pieces = [
        check
        for check in offered
        if check.claim.subject.contains(claim.subject)
        and not is_lossy(claim, check.claim)
        and (check.claim.subject.code != claim.subject.code or check.claim.strength >= claim.strength)
    ]
    found = frozenset().union(
        *(piece.claim.expected.literals for piece in pieces if piece.claim.strength >= claim.strength)
    )
    return pieces[0] if pieces and claim.expected.literals - {"true", "false", "null", '""'} <= found else None


def _absorbs(check: Check, old: Claim) -> bool:
    new = check.claim
    if old.relation in (Relation.RUNS, Relation.EXISTS) and new.subject.contains(old.subject):
        return True
    if old.relation is Relation.TRUE and new.relation is Relation.EQUAL and new.subject.name.startswith("call_"):
        return new.subject.receiver.code == old.subject.code and new.expected.text != "0"  # So the mock was called.
    if old.relation is Relation.TYPE and new.relation is Relation.RAISES:
        return old.expected.code == new.expected.code
    if (
        old.relation is Relation.EQUAL
        and new.relation is Relation.PART
        and old.subject.code != new.subject.code
        and (field := _field(old.subject, new))
    ):
        return field.code == old.expected.code
    if old.subject is ERROR_MESSAGE and new.relation is Relation.EQUAL and new.expected.name == "Err":
        return True  # A panic became an error value, which is compared whole.
    if ERROR_MESSAGE in (old.subject, new.subject) and old.subject is not new.subject:
        return _has_same_message(old, new)
    if new.relation is Relation.EQUAL and old.subject.contains(new.subject) and new.subject.size > 1:
        return new.strength > old.strength or old.subject.code != new.subject.code
    if (
        new.relation is Relation.CUSTOM and old.relation is not Relation.CUSTOM
    ):  # Perhaps a helper from an unchanged file.
        return bool(old.names & new.names or old.literals) and old.literals <= new.literals and new.subject is NOTHING
    # A table that cannot be unrolled still shows its values.
    is_table = "each" in new.subject.names and new.strength >= old.strength
    return is_table and bool(old.literals) and old.literals <= new.literals and bool(old.names & new.names)


def _field(path: Node, record: Claim) -> Node | None:
    """What a partial match of a record expects at `subject.a.b`."""
    if path.code == record.subject.code:
        return record.expected
    owner = _field(path.body, record) if path.kind == "attr" else None
    return owner.keyword(path.text) if owner else None


def _has_same_message(old: Claim, new: Claim) -> bool:
    """An error's text can be matched where it is raised, or asserted afterwards."""
    before, after = (re.sub(r"[\\^$]", "", "".join(sorted(claim.expected.literals))).strip('"') for claim in (old, new))
    return bool(before) and before in after and new.strength >= STRENGTH[Relation.PART]


def most_alike(old: Check, offered: Sequence[Check]) -> Check | None:
    """What a check was rewritten into, within its own test."""
    scores = {check: _likeness(old, check) for check in offered}
    return max((check for check in offered if scores[check]), key=scores.__getitem__, default=None)


def _likeness(old: Check, new: Check) -> float:
    before, after = old.claim, new.claim
    if old.case is not NOTHING and new.case is not NOTHING and overlap(old.case.literals, new.case.literals) < 0.5:
        return 0
    shared = overlap(before.names | before.literals, after.names | after.literals)
    same_relation = before.relation is after.relation
    if not shared and not (same_relation and before.expected is NOTHING) and before.relation is not Relation.RUNS:
        return 0
    return shared + same_relation + (after.strength >= before.strength) + 0.01
