"""Recognises rewrites: what a change puts in the place of a test, a row or a check whose meaning cannot be followed.

Whether the new one is as good is for the reviewer to say, so these warn where a plain loss blocks.
"""

import re
from collections.abc import Set

from gates.tamper.comparison.pairing import Profile, pair_best
from gates.tamper.model import Assertion, Relation, Test
from gates.tamper.reading.values import negate
from gates.tamper.syntax.node import Node, listed

_TITLE_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+")
_MOST_WORDS = 0.6
_ORDINARY = frozenset({"true", "false", "null", "0"})


def is_retitled(old: Test, new: Test, edited: Set[str]) -> bool:
    """Tell whether a test that stands in another's place is a rewrite of it. `edited` names the changed source."""
    before, after = (set(map(str.lower, _TITLE_WORD.findall(test.name))) - {"test", "should"} for test in (old, new))
    was, now = ({(check.claim.relation, check.claim.expected.code) for check in test.checks} for test in (old, new))
    shared = Profile.of(old).names & Profile.of(new).names
    signs = (edited, shared & edited, 2 * len(before & after) > len(before), was & now)
    return bool(shared) and sum(map(bool, signs)) > 1


def edited_rows(old: Test, new: Test) -> dict[str, Assertion]:
    """Map each row that a test lost to a check of a new row: one with most of its words, or any under a new title."""
    before, after = ({check.case.code: check for check in test.checks if check.can_fail} for test in (old, new))
    texts = {row: " ".join(check.case.literals) for row, check in (before | after).items()}
    words = {row: set(re.findall(r"\w+", re.sub(r"\\[nrt]", " ", text))) for row, text in texts.items()}
    relations = {check.claim.relation for check in old.checks}
    gone = [row for row in before if row not in after and words[row]]
    added = [row for row, check in after.items() if row not in before and check.claim.relation in relations]

    def score(was: str, now: str) -> float:
        return (len(words[was] & words[now]) > _MOST_WORDS * len(words[was])) + (old.name != new.name)

    return {was: after[now] for was, now in pair_best(score, gone, added).items()}


def keeps_values(old: Assertion, new: Assertion, test: Test, *, is_near: bool) -> bool:
    """Tell whether a check has another's row, or else what it expected, in a test that has its inputs."""
    before, after = old.claim, new.claim
    if old.case.literals and old.case.literals <= new.case.literals:
        return not before.names.isdisjoint(after.names)
    inputs, outputs = before.subject.literals, before.expected.literals or {before.expected.name}
    has_inputs = inputs <= after.literals | test.actions.literals if inputs else is_near
    return has_inputs and outputs <= after.literals | after.names


def hands_on(old: Assertion, step: Node) -> bool:
    """Tell whether a call takes a check's values, and so is likely a helper that checks them out of sight."""
    claim = old.claim
    is_telling = bool(claim.subject.literals - _ORDINARY and claim.expected.literals | old.case.literals)
    return is_telling and claim.literals - _ORDINARY <= step.literals and not step.contains(claim.subject)


def is_other_branch(lost: Assertion, kept: Assertion) -> bool:
    """Tell whether two checks of one thing stood in the two branches of an `if`, and the kept one demands as much."""
    is_opposite = any(negate(one).code == other.code for one in lost.given for other in kept.given)
    return is_opposite and lost.claim.subject.code == kept.claim.subject.code and is_as_strong(lost, kept)


def may_be_mismatched(old: Assertion, new: Assertion) -> bool:
    """Tell whether a weaker check looks at something else, so that it may not be what became of the old one."""
    subject, sides = old.claim.subject, listed([new.claim.subject, new.claim.expected])
    is_same = old.case.code == new.case.code and (sides.contains(subject) or subject.contains(new.claim.subject))
    return new.can_fail and not is_same and not is_as_strong(old, new)


def is_as_strong(old: Assertion, new: Assertion) -> bool:
    return new.claim.strength >= old.claim.strength or new.claim.relation is Relation.CUSTOM
