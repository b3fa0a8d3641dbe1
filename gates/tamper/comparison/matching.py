"""Finds, for each check of the base, the check of the head that stands for it."""

from collections.abc import Callable, Hashable, Iterable, Sequence

from gates.tamper.comparison.implication import implies
from gates.tamper.comparison.pairing import overlap, pair_by
from gates.tamper.comparison.strength import is_lossy
from gates.tamper.model import Assertion, Relation
from gates.tamper.syntax.node import NOTHING

Key = Callable[[Assertion], Hashable]


def identity(check: Assertion) -> Hashable:
    claim = check.claim
    return claim.relation, frozenset((claim.subject.code, claim.expected.code))


def identity_in_case(check: Assertion) -> Hashable:
    return identity(check), check.case.literals


def same_subject(check: Assertion) -> Hashable:
    return check.claim.subject.code if check.claim.subject is not NOTHING else check


def same_values(check: Assertion) -> Hashable:
    """Key a check by its input and its demand, whatever the code under test is called now."""
    claim = check.claim
    return (claim.relation, claim.subject.literals, claim.expected.literals) if claim.literals else check


def same_case(check: Assertion) -> Hashable:
    return (check.case.literals, check.claim.relation) if check.case.literals else check


def same_demand(check: Assertion) -> Hashable:
    """Key a check by its demand alone. A table's row is known by its input, so it keeps its identity."""
    claim = check.claim
    return (claim.relation, claim.expected.code) if check.case is NOTHING and claim.expected is not NOTHING else check


def match(
    wanted: Iterable[Assertion], offered: Iterable[Assertion], key: Key, *, reuse: bool = False
) -> dict[Assertion, Assertion]:
    """Pair checks with equal keys, the strongest and least hindered first."""
    return pair_by(key, sorted(wanted, key=_rank), sorted(offered, key=_rank), reuse)


def _rank(check: Assertion) -> tuple[bool, int, int, bool]:
    return not check.can_fail, -check.claim.strength, len(check.obstacles), check.claim.via in (">=", "<=")


def covering(old: Assertion, offered: Sequence[Assertion]) -> Assertion | None:
    """Find a check that demands all that `old` did in other words, alone or with its neighbours."""
    claim = old.claim
    whole = next((check for check in offered if implies(check.claim, claim)), None)
    if whole or not claim.expected.literals or claim.expected.size == 1:
        return whole
    inside = [one for one in offered if one.claim.subject.contains(claim.subject) and not is_lossy(claim, one.claim)]
    pieces = [one for one in inside if one.claim.strength >= claim.strength or same_subject(one) != same_subject(old)]
    found = {value for one in pieces if one.claim.strength >= claim.strength for value in one.claim.expected.literals}
    return pieces[0] if pieces and claim.expected.literals - {"true", "false", "null", '""'} <= found else None


def most_alike(old: Assertion, offered: Sequence[Assertion]) -> Assertion | None:
    """Find what a check was rewritten into, within its own test."""
    scores = {check: _likeness(old, check) for check in offered}
    return max((check for check in offered if scores[check]), key=scores.__getitem__, default=None)


def _likeness(old: Assertion, new: Assertion) -> float:
    before, after = old.claim, new.claim
    if old.case is not NOTHING and new.case is not NOTHING and overlap(old.case.literals, new.case.literals) < 0.5:
        return 0
    if after.relation is Relation.RUNS and before.relation is not Relation.RUNS:
        return 0
    shared = overlap(before.names | before.literals, after.names | after.literals)
    same_relation = before.relation is after.relation
    if not shared and not (same_relation and before.expected is NOTHING) and before.relation is not Relation.RUNS:
        return 0
    return shared + same_relation + (after.strength >= before.strength) + 0.01
