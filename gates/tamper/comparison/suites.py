"""Compares everything that the changed test files checked with everything that they check now."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Protocol

from gates.finding import Finding
from gates.policy import AcceptedTest
from gates.tamper.comparison import matching
from gates.tamper.comparison.bypasses import new_obstacle
from gates.tamper.comparison.implication import discarded_result, goes_without_saying
from gates.tamper.comparison.mocking import mocked_subject
from gates.tamper.comparison.pairing import Profile, pair_tests
from gates.tamper.comparison.strength import StrengthChange, drops_call, judge, samples_one
from gates.tamper.model import Assertion, Expectation, Relation, Test
from gates.tamper.rules import Rule
from gates.tamper.syntax.node import NOTHING, Node, listed


class Justification(Protocol):
    changes_source: bool

    def __call__(self, used: Node, expected: Node) -> str | None:
        """Say why a lost check is no loss, given the code that it used and what it expected; None if it is one."""

    def for_whole_test(self, test: Test) -> str | None:
        """Say why a test may go or lose checks, where those do not show it."""

    def introduces(self, name: str) -> bool:
        """Tell whether the change adds a function, class or constant of this name to the source."""

    def is_rewritten(self, name: str) -> bool:
        """Tell whether the change writes a line of source with this name in it."""


def compare_suites(
    before: Sequence[Test],
    after: Sequence[Test],
    moved: Mapping[str, str],
    excuse: Justification,
    accepted: Sequence[AcceptedTest] = (),
) -> list[Finding]:
    comparison = _Comparison(before, after, moved, excuse)
    findings = list(_new_focus(before, after, moved))
    for test in before:
        is_accepted = any(one.is_same(test.path, (*test.groups, test.name)) for one in accepted)
        findings += [_as_accepted(finding) if is_accepted else finding for finding in comparison.losses(test)]
    return list({(finding.rule, finding.path, finding.line): finding for finding in reversed(findings)}.values())[::-1]


def _as_accepted(finding: Finding) -> Finding:
    """A changed expectation explains a lost or a weaker check, but no skip, mock or swallowed failure."""
    if finding.rule not in (Rule.TEST_REMOVED, Rule.CASE_REMOVED, Rule.ASSERTION_REMOVED, Rule.ASSERTION_WEAKENED):
        return finding
    message = f"{finding.message} The proof lists it as a changed expectation."
    return Rule.EXPECTATION_CHANGED.at(finding.path, finding.line, message)


def _new_focus(before: Sequence[Test], after: Sequence[Test], moved: Mapping[str, str]) -> Iterator[Finding]:
    already = {moved.get(test.path, test.path) for test in before if test.focus_line}
    for test in after:
        if test.focus_line and test.path not in already:
            yield Rule.TEST_FOCUSED.at(test.path, test.focus_line, "A focused test keeps the other tests from running.")


class _Comparison:
    def __init__(
        self, before: Sequence[Test], after: Sequence[Test], moved: Mapping[str, str], excuse: Justification
    ) -> None:
        self._after, self._moved, self._excuse = after, moved, excuse
        self._pairs = pair_tests(before, after, moved)
        self._owner = {check: test for test in after for check in test.checks}
        self._matches: dict[Assertion, Assertion] = {}
        self._used: set[Assertion] = set()
        for key in (matching.identity_in_case, matching.identity):
            for old, new in self._pairs.items():
                self._accept(
                    matching.match(self._open(old), [check for check in self._unused(new) if check.can_fail], key)
                )
        # What the change added anywhere in the suite: where a moved, split or merged check must have gone.
        self._fresh = [check for test in after for check in self._unused(test) if check.can_fail]

    def _open(self, test: Test) -> list[Assertion]:
        return [check for check in test.checks if check.can_fail and check not in self._matches]

    def _unused(self, test: Test | None) -> list[Assertion]:
        return [check for check in test.checks if check not in self._used] if test else []

    def _accept(self, matches: Mapping[Assertion, Assertion]) -> None:
        self._matches.update(matches)
        self._used.update(matches.values())

    def losses(self, old: Test) -> Iterator[Finding]:
        new = self._pairs.get(old)
        if new is None and old.is_helper:
            return
        if new and (mocked := mocked_subject(old, new)):
            yield Rule.SUBJECT_MOCKED.at(new.path, new.line, f"{_title(new)} now replaces `{mocked}`, which it checks.")
            return
        if new and (step := discarded_result(old, new)):
            yield Rule.ASSERTION_SWALLOWED.at(new.path, step.line, f"{_title(new)} now throws an error away.")
        covered = self._search(old, new) if self._open(old) else {}
        for check in old.checks:
            if check in self._matches or check in covered:
                yield from self._judge(check, self._matches.get(check) or covered[check], is_covered=check in covered)
        kept = {_repeat_of(check) for check in old.checks if check in self._matches}
        lost = [check for check in self._open(old) if check not in covered and _repeat_of(check) not in kept]
        if not lost or (new is None and self._has_twin(old)):
            return
        for check in list(lost):
            if heir := self._heir(check, new):
                lost.remove(check)
                yield Rule.EXPECTATION_CHANGED.at(*heir, f"A check of {_title(old)} is rewritten.")
        if lost:
            yield from self._report_lost(old, new, lost)

    def _heir(self, lost: Assertion, new: Test | None) -> tuple[str, int] | None:
        """Find what took the place of a check whose meaning could not be followed: new test code with its values."""
        claim, row = lost.claim, lost.case.literals
        for check in self._fresh:
            is_strong = check.claim.strength >= claim.strength or check.claim.relation is Relation.CUSTOM
            is_free = is_strong and check not in self._used and not new_obstacle(lost.obstacles, check.obstacles)
            owner = self._owner[check]
            if is_free and row and (row <= check.case.literals or (owner is new and _is_respelled(lost, check))):
                return check.path, check.line
            if is_free and owner is new and not row and self._excuse.changes_source:  # One check for another.
                self._used.add(check)
                return check.path, check.line
            is_near = owner is new or (new is None and is_free and claim.names <= check.claim.names)
            if is_strong and _has_values(claim, check.claim.literals, owner.actions.literals, is_near=is_near):
                return check.path, check.line
        helpers = [step for step in new.actions.parts if step.receiver is NOTHING] if new else []
        helper = next((step for step in helpers if _has_values(claim, step.literals, frozenset(), is_near=False)), None)
        return (new.path, new.line) if new and helper and not helper.contains(claim.subject) else None

    def _search(self, old: Test, new: Test | None) -> dict[Assertion, Assertion]:
        """Matches what is still open, from the surest sign to the faintest. Returns the checks that others cover."""
        self._accept(matching.match(self._open(old), self._fresh, matching.identity, reuse=True))
        heirs = {self._owner[self._matches[check]] for check in old.checks if check in self._matches} - {new}
        inherited = [check for heir in heirs for check in heir.checks if check.can_fail]
        self._accept(matching.match(self._open(old), inherited, matching.identity, reuse=True))
        self._accept(matching.match(self._open(old), self._unused(new), matching.identity))
        self._accept(matching.match(self._open(old), self._renamed(old, new), matching.same_values, reuse=True))
        covered = self._covered(old, new)
        for key in (matching.same_subject, matching.same_case, matching.same_demand):
            wanted = [check for check in self._open(old) if check not in covered]
            self._accept(matching.match(wanted, self._unused(new), key))
        self._accept(self._changed_elsewhere(old, covered))
        for check in self._open(old):
            if check not in covered and (alike := matching.most_alike(check, self._unused(new))):
                self._accept({check: alike})
        return covered

    def _renamed(self, old: Test, new: Test | None) -> list[Assertion]:
        """List new checks that may be old ones renamed: those of the test itself, or of one with its inputs."""
        inputs = old.actions.literals
        return [
            check
            for check in self._fresh
            if self._owner[check] is new
            or (
                check.claim.subject.literals
                and (new is None or inputs <= self._owner[check].actions.literals | check.claim.literals)
            )
        ]

    def _covered(self, old: Test, new: Test | None) -> dict[Assertion, Assertion]:
        own = [check for check in new.checks if check.can_fail] if new else []
        of_mocks = [check for check in own if check.claim.subject.name in ("call_count", "call_args")]
        covered = {}
        for check in self._open(old):
            # That a value exists is implied by any check that looks inside it, old or new.
            is_implied = check.claim.relation in (Relation.EXISTS, Relation.RUNS)
            offered = [
                *(own if is_implied else of_mocks if check.claim.relation is Relation.TRUE else ()),
                *self._fresh,
            ]
            if new and own and goes_without_saying(check.claim, old, new):
                covered[check] = own[0]
            elif cover := matching.covering(check, offered):
                covered[check] = cover
        return covered

    def _changed_elsewhere(self, old: Test, covered: Mapping[Assertion, Assertion]) -> dict[Assertion, Assertion]:
        wanted = [check for check in self._open(old) if check not in covered and check.claim.subject.literals]
        found = matching.match(
            wanted, (check for check in self._fresh if check not in self._used), matching.same_subject
        )
        inputs = old.actions.literals
        return {check: other for check, other in found.items() if inputs <= Profile.of(self._owner[other]).inputs}

    def _has_twin(self, old: Test) -> bool:
        """Tell whether a test that remains does and demands all that this one did."""
        wanted = {matching.identity(check) for check in old.checks}
        actions = {action.code for action in old.actions.parts}
        return any(
            wanted <= {matching.identity(check) for check in test.checks if check.can_fail}
            and actions <= {action.code for action in test.actions.parts}
            for test in self._after
        )

    def _judge(self, old: Assertion, new: Assertion, *, is_covered: bool) -> Iterator[Finding]:
        owner = self._owner[new]
        verdict = new_obstacle(old.obstacles, new.obstacles) if is_covered else judge(old, new)
        is_weaker = verdict is not None and verdict.rule is Rule.ASSERTION_WEAKENED and new.can_fail
        if is_weaker and new.claim.relation is Relation.TRUE and self._excuse.introduces(new.claim.subject.name):
            verdict = StrengthChange(Rule.EXPECTATION_CHANGED, "asks a new function of the source", new.line)
        if drops_call(old.claim, new.claim) and not self._excuse.is_rewritten(new.claim.subject.text):
            verdict = StrengthChange(Rule.ASSERTION_WEAKENED, "names a method without calling it", new.line)
        if samples_one(old.claim, new.claim, owner.checks):
            verdict = StrengthChange(Rule.ASSERTION_WEAKENED, "looks at one item where it looked at all", new.line)
        if verdict is None or (verdict.rule is Rule.ASSERTION_UNREACHABLE and _became_a_row(old, new)):
            return
        is_about_test = verdict.rule in (Rule.TEST_SKIPPED, Rule.TEST_HIDDEN)
        who = _title(owner) if is_about_test else f"A check in {_title(owner)}"
        yield verdict.rule.at(
            owner.path if is_about_test else new.path,
            verdict.line,
            f"{who} now {verdict.reason}.".replace("now is", "is now"),
        )

    def _report_lost(self, old: Test, new: Test | None, lost: list[Assertion]) -> Iterator[Finding]:
        path = new.path if new else self._moved.get(old.path, old.path)
        if new is None and len(lost) == sum(check.can_fail for check in old.checks):
            conditions = [one.condition for check in lost for one in check.obstacles if one.condition]
            used = listed([old.actions, *conditions, *(check.claim.subject for check in lost)])
            losses = [
                (
                    Rule.TEST_REMOVED,
                    f"{_title(old)} is gone, or no runner finds it",
                    old.line,
                    used,
                    listed(check.claim.expected for check in lost),
                )
            ]
        else:
            losses = [
                (
                    *_describe_loss(old, check),
                    new.line if new else old.line,
                    listed([check.claim.subject, check.case, *_lead_up(old, new)]),
                    check.claim.expected,
                )
                for check in lost
            ]
        for rule, what, line, used, expected in losses:
            if reason := self._excuse(used, expected) or self._excuse.for_whole_test(old):
                yield Rule.REMOVED_WITH_FEATURE.at(path, line, f"{what}; {reason}.")
            else:
                yield rule.at(path, line, f"{what}.")


def _repeat_of(check: Assertion) -> Hashable:
    """Key the checks of a test that make the same call with the same values. What reads state may differ each time."""
    subject = check.claim.subject
    is_pure = check.case is not NOTHING or (subject.kind == "call" and subject.receiver is NOTHING and subject.literals)
    return (matching.identity(check), check.case.code) if is_pure else check


def _is_respelled(old: Assertion, new: Assertion) -> bool:
    """Tell whether a table's new row has an old one's values, but for white space."""
    before, after = ({re.sub(r"\s|\\[nrt]", "", value) for value in one.case.literals} for one in (old, new))
    return before <= after


def _has_values(claim: Expectation, checked: frozenset[str], prepared: frozenset[str], *, is_near: bool) -> bool:
    """Tell whether a check has a claim's expected values, and its test the inputs. One that is not near needs both."""
    inputs, outputs = claim.subject.literals, claim.expected.literals
    return bool(outputs and (inputs or is_near)) and outputs <= checked and inputs <= checked | prepared


def _lead_up(old: Test, new: Test | None) -> list[Node]:
    """List the steps that were removed together with the lost checks."""
    kept = {action.code for action in new.actions.parts} if new else set()
    return [action for action in old.actions.parts if action.code not in kept]


def _describe_loss(test: Test, check: Assertion) -> tuple[Rule, str]:
    rows = {other.case.code for other in test.checks}
    if check.case is not NOTHING and len(rows) > 1:
        return (
            Rule.CASE_REMOVED,
            f"{_title(test)} no longer checks the case at line {check.case.line or check.line} of the base",
        )
    return Rule.ASSERTION_REMOVED, f"{_title(test)} no longer makes the check at line {check.line} of the base"


def _became_a_row(old: Assertion, new: Assertion) -> bool:
    """Tell whether a check moved into a table, where tests often branch on a column."""
    return old.case is NOTHING and new.case is not NOTHING and new.can_fail


def _title(test: Test) -> str:
    return f"`{test.name}`" if test.name else "the file's top level"
