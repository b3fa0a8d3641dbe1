"""Compares everything that the changed test files checked with everything that they check now."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from gates.finding import Finding
from gates.policy import AcceptedTest
from gates.tamper.comparison import matching
from gates.tamper.comparison.bypasses import new_obstacle
from gates.tamper.comparison.implication import discarded_result, goes_without_saying
from gates.tamper.comparison.mocking import mocked_subject
from gates.tamper.comparison.pairing import pair_best, pair_tests
from gates.tamper.comparison.replacements import (
    edited_rows,
    hands_on,
    is_as_strong,
    is_other_branch,
    is_retitled,
    keeps_values,
    may_be_mismatched,
)
from gates.tamper.comparison.strength import drops_call, judge, samples_one
from gates.tamper.justified_removals import JustifiedRemovals
from gates.tamper.model import Assertion, Bypass, Relation, Test
from gates.tamper.rules import Rule
from gates.tamper.syntax.node import NOTHING, Node, listed

_LOSSES = (Rule.TEST_REMOVED, Rule.CASE_REMOVED, Rule.ASSERTION_REMOVED, Rule.ASSERTION_WEAKENED)


def compare_suites(
    before: Sequence[Test],
    after: Sequence[Test],
    moved: Mapping[str, str],
    excuse: JustifiedRemovals,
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
    if finding.rule not in _LOSSES:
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
        self, before: Sequence[Test], after: Sequence[Test], moved: Mapping[str, str], excuse: JustifiedRemovals
    ) -> None:
        self._after, self._moved, self._excuse = after, moved, excuse
        self._pairs = pair_tests(before, after, moved)
        paired = {*self._pairs, *self._pairs.values()}
        gone, added = ([test for test in side if test not in paired and not test.is_helper] for side in (before, after))
        self._retitled = pair_best(self._is_rewrite, gone, added)
        self._pairs |= self._retitled
        self._owner = {check: test for test in after for check in test.checks}
        self._successors: dict[Assertion, Assertion] = {}
        # Checks that their successor implies in other words, so that it need not be weighed against them.
        self._covered: set[Assertion] = set()
        self._used: set[Assertion] = set()
        self._swaps: Counter[Assertion] = Counter()
        for old, new in self._pairs.items():
            for key in (matching.identity_in_case, matching.identity):
                self._match(old, [check for check in self._unused(new) if check.can_fail], key)
            # A check that could not fail before either is nobody's successor.
            was, now = ([check for check in test.checks if not check.can_fail] for test in (old, new))
            self._used.update(matching.match(was, now, matching.identity).values())
        # What the change added anywhere in the suite: where a moved, split or merged check must have gone.
        self._fresh = [check for test in after for check in self._unused(test) if check.can_fail]

    def _is_rewrite(self, old: Test, new: Test) -> bool:
        return self._excuse.is_in_place(old, new) and is_retitled(old, new, self._excuse.edited)

    def _open(self, test: Test) -> list[Assertion]:
        return [check for check in test.checks if check.can_fail and check not in self._successors]

    def _unused(self, test: Test | None) -> list[Assertion]:
        return [check for check in test.checks if check not in self._used] if test else []

    def _match(self, old: Test, offered: list[Assertion], key: matching.Key, *, reuse: bool = False) -> None:
        matches = matching.match(self._open(old), offered, key, reuse=reuse)
        self._successors.update(matches)
        self._used.update(matches.values())

    def losses(self, old: Test) -> Iterator[Finding]:
        new = self._pairs.get(old)
        if new is None and old.is_helper:
            return
        if new and (mocked := mocked_subject(old, new)):
            yield Rule.SUBJECT_MOCKED.at(new.path, new.line, f"{_title(new)} now replaces `{mocked}`, which it checks.")
            return
        if new and old in self._retitled:
            yield Rule.EXPECTATION_CHANGED.at(new.path, new.line, f"{_title(old)} is rewritten as {_title(new)}.")
        if new and (step := discarded_result(old, new)):
            yield Rule.ASSERTION_SWALLOWED.at(new.path, step.line, f"{_title(new)} now throws an error away.")
        if self._open(old):
            self._search(old, new)
        findings = {one: self._judge(one, self._successors[one]) for one in old.checks if one in self._successors}
        weakened = [one for one, found in findings.items() if found and found.rule in _LOSSES]
        doubtful = [one for one in weakened if may_be_mismatched(one, self._successors[one])]
        lost = self._open(old)
        rows = edited_rows(old, new) if new and (lost or doubtful) else {}
        for check in lost + doubtful:
            if heir := self._replacement(check, old, new, rows.get(check.case.code)):
                message = f"A check of {_title(old)} is rewritten."
                findings[check] = Rule.EXPECTATION_CHANGED.at(heir.path, heir.line, message)
        yield from filter(None, findings.values())
        if lost := [check for check in lost if check not in findings]:
            yield from self._report_lost(old, new, lost)

    def _replacement(
        self, lost: Assertion, old: Test, new: Test | None, row: Assertion | None
    ) -> Assertion | Test | None:
        """Find what stands for a lost check: its other branch, its edited row, a new check, or a helper's call."""
        for kept in old.checks:
            heir = self._successors.get(kept) if is_other_branch(lost, kept) else None
            if heir and not heir.given and not new_obstacle(lost.obstacles, heir.obstacles):
                return heir
        for check in [row] if row else self._fresh:
            if not new_obstacle(lost.obstacles, check.obstacles, check.case) and (row or self._swap(lost, check, old)):
                return check
        return new if new and any(hands_on(lost, step) for step in _steps(new, old)) else None

    def _swap(self, lost: Assertion, check: Assertion, old: Test) -> bool:
        """Let a new check stand for a lost one if it has its values, or if it is one more check of the same test."""
        new, owner, claim = self._pairs.get(old), self._owner[check], check.claim
        is_free = check not in self._used or check is self._successors.get(lost)
        is_near = owner is new or (new is None and is_free and lost.claim.subject.name == claim.subject.name)
        if is_as_strong(lost, check) and keeps_values(lost, check, owner, is_near=is_near):
            return True
        # A test with a new title may have been split. A check stands for as many as it expects values.
        is_own = new and (owner is new or (old.name != new.name and self._is_rewrite(old, owner)))
        if not (is_own and is_free) or lost.case.literals or self._swaps[check] >= (len(claim.expected.literals) or 1):
            return False
        is_strong = is_as_strong(lost, check) or self._excuse.introduces(claim.subject.name)
        is_related = self._excuse.changes_source or not owner.actions.names.isdisjoint(claim.names)
        is_flag = lost.claim.subject.kind == claim.subject.kind == "name" and claim.relation is Relation.TRUE
        fits = (is_strong and is_related) or is_flag
        self._swaps[check] += fits
        return fits

    def _search(self, old: Test, new: Test | None) -> None:
        """Match what is still open, from the surest sign to the faintest."""
        self._match(old, self._fresh, matching.identity, reuse=True)
        self._match(old, self._duplicates(old, new), matching.identity_in_case, reuse=True)
        self._match(old, self._unused(new), matching.identity)
        renamed = [one for one in self._fresh if self._owner[one] is new or (not new and one.claim.subject.literals)]
        self._match(old, renamed, matching.same_values, reuse=True)
        self._cover(old, new)
        for key in (matching.same_subject, matching.same_case, matching.same_demand):
            self._match(old, self._unused(new), key)
        for check in self._open(old):
            if alike := matching.most_alike(check, self._unused(new)):
                self._successors[check] = alike
                self._used.add(alike)

    def _cover(self, old: Test, new: Test | None) -> None:
        own = [check for check in new.checks if check.can_fail] if new else []
        of_mocks = [check for check in own if check.claim.subject.name in ("call_count", "call_args")]
        # That a value exists is implied by any check that looks inside it, old or new.
        known = {Relation.EXISTS: own, Relation.RUNS: own, Relation.TRUE: of_mocks}
        for check in self._open(old):
            is_evident = new and own and goes_without_saying(check.claim, old, new)
            offered = known.get(check.claim.relation, []) + self._fresh
            if cover := own[0] if is_evident else matching.covering(check, offered):
                self._successors[check] = cover
                self._covered.add(check)

    def _duplicates(self, old: Test, new: Test | None) -> list[Assertion]:
        """List the checks that this test's may have repeated: its own, and those of tests that do all that it did."""
        twins = (test for test in self._after if test is new or not _steps(old, test))
        return [check for test in twins for check in test.checks if check.can_fail and (not new or _is_pure(check))]

    def _judge(self, old: Assertion, new: Assertion) -> Finding | None:
        owner = self._owner[new]
        verdict = new_obstacle(old.obstacles, new.obstacles, new.case) if old in self._covered else judge(old, new)
        if drops_call(old.claim, new.claim) and not self._excuse.is_rewritten(new.claim.subject.text):
            verdict = Bypass(Rule.ASSERTION_WEAKENED, "names a method without calling it", new.line)
        if samples_one(old.claim, new.claim, owner.checks):
            verdict = Bypass(Rule.ASSERTION_WEAKENED, "looks at one item where it looked at all", new.line)
        if verdict is None or (verdict.rule is Rule.ASSERTION_UNREACHABLE and _may_branch(old, new)):
            return None
        is_about_test = verdict.rule in (Rule.TEST_SKIPPED, Rule.TEST_HIDDEN)
        path, who = (owner.path, _title(owner)) if is_about_test else (new.path, f"A check in {_title(owner)}")
        return verdict.rule.at(path, verdict.line, f"{who} now {verdict.reason}.".replace("now is", "is now"))

    def _report_lost(self, old: Test, new: Test | None, lost: list[Assertion]) -> Iterator[Finding]:
        path, line = (new.path, new.line) if new else (self._moved.get(old.path, old.path), old.line)
        is_gone = new is None and len(lost) == sum(check.can_fail for check in old.checks)
        removed_steps = _steps(old, new)
        has_table = new and any(check.case.literals for check in new.checks)
        # What goes together has one reason to go: a whole test, a whole table, or a row.
        for _, group in groupby(lost, lambda one: has_table and one.case.code if one.case.literals else new and one):
            checks = list(group)
            rule, what = _describe_loss(old, None if is_gone else checks[0])
            conditions = [one.condition for check in checks for one in check.obstacles if one.condition]
            inputs = [node for check in checks for node in (check.claim.subject, check.case)]
            used, expected = listed(removed_steps + conditions + inputs), listed(one.claim.expected for one in checks)
            if reason := self._excuse(used, expected) or self._excuse.for_whole_test(old):
                yield Rule.REMOVED_WITH_FEATURE.at(path, line, f"{what}; {reason}.")
            else:
                yield rule.at(path, line, f"{what}.")


def _steps(test: Test, other: Test | None) -> list[Node]:
    """List the calls that one test makes and the other does not."""
    shared = {step.code for step in other.actions.parts} if other else set()
    return [step for step in test.actions.parts if step.code not in shared]


def _is_pure(check: Assertion) -> bool:
    """Tell whether a check has its inputs written out. What reads state may differ each time."""
    subject = check.claim.subject
    return bool(check.case.literals or (subject.kind == "call" and subject.receiver is NOTHING and subject.literals))


def _describe_loss(test: Test, check: Assertion | None) -> tuple[Rule, str]:
    if check is None:
        return Rule.TEST_REMOVED, f"{_title(test)} is gone, or no runner finds it"
    if check.case is not NOTHING and len({other.case.code for other in test.checks}) > 1:
        line = check.case.line or check.line
        return Rule.CASE_REMOVED, f"{_title(test)} no longer checks the case at line {line} of the base"
    return Rule.ASSERTION_REMOVED, f"{_title(test)} no longer makes the check at line {check.line} of the base"


def _may_branch(old: Assertion, new: Assertion) -> bool:
    """Tell whether a check moved into a table, which may branch on a column, or is another one among conditions."""
    was_guarded = any(one.rule is Rule.ASSERTION_UNREACHABLE for one in old.obstacles)
    is_another = was_guarded and old.claim.subject.code != new.claim.subject.code
    return new.can_fail and (is_another or (old.case is NOTHING and new.case is not NOTHING))


def _title(test: Test) -> str:
    return f"`{test.name}`" if test.name else "the file's top level"
