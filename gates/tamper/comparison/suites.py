"""Compares everything that the changed test files checked with everything that they check now."""

from collections.abc import Hashable, Iterator, Mapping, Sequence

from gates.finding import Finding
from gates.policy import AcceptedTest
from gates.tamper.comparison import matching
from gates.tamper.comparison.bypasses import new_obstacle
from gates.tamper.comparison.implication import discarded_result, goes_without_saying
from gates.tamper.comparison.mocking import mocked_subject
from gates.tamper.comparison.pairing import Profile, edited_rows, is_retitled, pair_best, pair_tests
from gates.tamper.comparison.strength import drops_call, judge, samples_one
from gates.tamper.justified_removals import JustifiedRemovals
from gates.tamper.model import Assertion, Bypass, Expectation, Relation, Test
from gates.tamper.rules import Rule
from gates.tamper.syntax.node import NOTHING, listed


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
        self, before: Sequence[Test], after: Sequence[Test], moved: Mapping[str, str], excuse: JustifiedRemovals
    ) -> None:
        self._after, self._moved, self._excuse = after, moved, excuse
        self._pairs = pair_tests(before, after, moved)
        paired = {*self._pairs, *self._pairs.values()}
        gone, added = ([test for test in side if test not in paired and not test.is_helper] for side in (before, after))
        self._retitled = pair_best(lambda old, new: excuse.is_in_place(old, new) and is_retitled(old, new), gone, added)
        self._pairs |= self._retitled
        self._owner = {check: test for test in after for check in test.checks}
        self._successors: dict[Assertion, Assertion] = {}
        # Checks that their successor implies in other words, so that it need not be weighed against them.
        self._covered: set[Assertion] = set()
        self._used: set[Assertion] = set()
        for key in (matching.identity_in_case, matching.identity):
            for old, new in self._pairs.items():
                self._match(old, [check for check in self._unused(new) if check.can_fail], key)
        # What the change added anywhere in the suite: where a moved, split or merged check must have gone.
        self._fresh = [check for test in after for check in self._unused(test) if check.can_fail]
        self._inputs = {test: Profile.of(test).inputs for test in {self._owner[check] for check in self._fresh}}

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
        for check in old.checks:
            if check in self._successors:
                yield from self._judge(check, self._successors[check], old)
        kept = {_repeat_of(check) for check in old.checks if check in self._successors}
        lost = [check for check in self._open(old) if _repeat_of(check) not in kept]
        if not lost or (new is None and self._has_twin(old)):
            return
        rows = edited_rows(old, new) if new else {}
        for check in list(lost):
            if heir := self._heir(check, old, new, rows.get(check.case.code)):
                lost.remove(check)
                yield Rule.EXPECTATION_CHANGED.at(*heir, f"A check of {_title(old)} is rewritten.")
        if lost:
            yield from self._report_lost(old, new, lost)

    def _heir(self, lost: Assertion, old: Test, new: Test | None, edit: Assertion | None) -> tuple[str, int] | None:
        """Find what took the place of a check whose meaning could not be followed: its edited row, or its values."""
        if edit and not new_obstacle(lost.obstacles, edit.obstacles, edit.case):
            return edit.path, edit.line
        claim, row = lost.claim, lost.case.literals
        for check in self._fresh:
            owner = self._owner[check]
            is_strong = check.claim.strength >= claim.strength or check.claim.relation is Relation.CUSTOM
            is_free = check not in self._used and not new_obstacle(lost.obstacles, check.obstacles)
            if is_free and is_strong and row and row <= check.case.literals:
                return check.path, check.line
            if is_free and owner is new and not row and self._replaces(check, lost, old, is_strong=is_strong):
                self._used.add(check)
                return check.path, check.line
            is_near = owner is new or (new is None and is_free and claim.names <= check.claim.names)
            if is_strong and _has_values(claim, check.claim.literals, owner.actions.literals, is_near=is_near):
                return check.path, check.line
        helpers = [step for step in new.actions.parts if step.receiver is NOTHING] if new else []
        helper = next((step for step in helpers if _has_values(claim, step.literals, frozenset(), is_near=False)), None)
        return (new.path, new.line) if new and helper and not helper.contains(claim.subject) else None

    def _replaces(self, new: Assertion, lost: Assertion, old: Test, *, is_strong: bool) -> bool:
        """Tell whether a test's new check may stand for one that it lost, though they look at other things."""
        if lost.claim.subject.kind == new.claim.subject.kind == "name" and new.claim.relation is Relation.TRUE:
            return True  # The test's own counter became a flag.
        return is_strong and (self._excuse.changes_source or not old.actions.names.isdisjoint(new.claim.names))

    def _search(self, old: Test, new: Test | None) -> None:
        """Match what is still open, from the surest sign to the faintest."""
        self._match(old, self._fresh, matching.identity, reuse=True)
        heirs = {self._owner[self._successors[check]] for check in old.checks if check in self._successors} - {new}
        inherited = [check for heir in heirs for check in heir.checks if check.can_fail]
        self._match(old, inherited, matching.identity, reuse=True)
        self._match(old, self._unused(new), matching.identity)
        # New checks on literal values, in tests that have this one's inputs.
        inputs, owner = old.actions.literals, self._owner
        related = [one for one in self._fresh if one.claim.subject.literals and inputs <= self._inputs[owner[one]]]
        renamed = [one for one in self._fresh if owner[one] is new or (new is None and one.claim.subject.literals)]
        self._match(old, renamed + related, matching.same_values, reuse=True)
        self._cover(old, new)
        for key in (matching.same_subject, matching.same_case, matching.same_demand):
            self._match(old, self._unused(new), key)
        self._match(old, [check for check in related if check not in self._used], matching.same_subject)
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

    def _has_twin(self, old: Test) -> bool:
        """Tell whether a test that remains does and demands all that this one did."""
        wanted = {matching.identity(check) for check in old.checks}
        actions = {action.code for action in old.actions.parts}
        return any(
            wanted <= {matching.identity(check) for check in test.checks if check.can_fail}
            and actions <= {action.code for action in test.actions.parts}
            for test in self._after
        )

    def _judge(self, old: Assertion, new: Assertion, test: Test) -> Iterator[Finding]:
        owner = self._owner[new]
        verdict = new_obstacle(old.obstacles, new.obstacles, new.case) if old in self._covered else judge(old, new)
        is_weaker = verdict is not None and verdict.rule is Rule.ASSERTION_WEAKENED and new.can_fail
        if is_weaker and new.claim.relation is Relation.TRUE and self._excuse.introduces(new.claim.subject.name):
            verdict = Bypass(Rule.EXPECTATION_CHANGED, "asks a new function of the source", new.line)
        if is_weaker and _takes_other_branch(old, new, test):
            verdict = Bypass(Rule.EXPECTATION_CHANGED, "expects something else for a row", new.line)
        if drops_call(old.claim, new.claim) and not self._excuse.is_rewritten(new.claim.subject.text):
            verdict = Bypass(Rule.ASSERTION_WEAKENED, "names a method without calling it", new.line)
        if samples_one(old.claim, new.claim, owner.checks):
            verdict = Bypass(Rule.ASSERTION_WEAKENED, "looks at one item where it looked at all", new.line)
        if verdict is None or (verdict.rule is Rule.ASSERTION_UNREACHABLE and _may_branch(old, new)):
            return
        is_about_test = verdict.rule in (Rule.TEST_SKIPPED, Rule.TEST_HIDDEN)
        path, who = (owner.path, _title(owner)) if is_about_test else (new.path, f"A check in {_title(owner)}")
        yield verdict.rule.at(path, verdict.line, f"{who} now {verdict.reason}.".replace("now is", "is now"))

    def _report_lost(self, old: Test, new: Test | None, lost: list[Assertion]) -> Iterator[Finding]:
        path, line = (new.path, new.line) if new else (self._moved.get(old.path, old.path), old.line)
        is_gone = new is None and len(lost) == sum(check.can_fail for check in old.checks)
        kept = {action.code for action in new.actions.parts} if new else set()
        removed_steps = [action for action in old.actions.parts if action.code not in kept]
        for checks in [lost] if is_gone else [[check] for check in lost]:
            rule, what = _describe_loss(old, None if is_gone else checks[0])
            conditions = [one.condition for check in checks for one in check.obstacles if one.condition and is_gone]
            inputs = [node for check in checks for node in (check.claim.subject, check.case)]
            used, expected = listed(removed_steps + conditions + inputs), listed(one.claim.expected for one in checks)
            if reason := self._excuse(used, expected) or self._excuse.for_whole_test(old):
                yield Rule.REMOVED_WITH_FEATURE.at(path, line, f"{what}; {reason}.")
            else:
                yield rule.at(path, line, f"{what}.")


def _repeat_of(check: Assertion) -> Hashable:
    """Key the checks of a test that make the same call with the same values. What reads state may differ each time."""
    subject = check.claim.subject
    is_pure = check.case is not NOTHING or (subject.kind == "call" and subject.receiver is NOTHING and subject.literals)
    return (matching.identity(check), check.case.code) if is_pure else check


def _has_values(claim: Expectation, checked: frozenset[str], prepared: frozenset[str], *, is_near: bool) -> bool:
    """Tell whether a check has a claim's expected values, and its test the inputs. One that is not near needs both."""
    inputs, outputs = claim.subject.literals, claim.expected.literals
    return bool(outputs and (inputs or is_near)) and outputs <= checked and inputs <= checked | prepared


def _describe_loss(test: Test, check: Assertion | None) -> tuple[Rule, str]:
    if check is None:
        return Rule.TEST_REMOVED, f"{_title(test)} is gone, or no runner finds it"
    if check.case is not NOTHING and len({other.case.code for other in test.checks}) > 1:
        line = check.case.line or check.line
        return Rule.CASE_REMOVED, f"{_title(test)} no longer checks the case at line {line} of the base"
    return Rule.ASSERTION_REMOVED, f"{_title(test)} no longer makes the check at line {check.line} of the base"


def _takes_other_branch(old: Assertion, new: Assertion, test: Test) -> bool:
    """Tell whether an edited row now gets a kind of check that other rows of the test had all along."""
    others = {(check.claim.relation, check.claim.via) for check in test.checks if check.case.code != old.case.code}
    is_edited = NOTHING not in (old.case, new.case) and old.case.code != new.case.code
    return is_edited and old.claim.relation is not new.claim.relation and (new.claim.relation, new.claim.via) in others


def _may_branch(old: Assertion, new: Assertion) -> bool:
    """Tell whether a check moved into a table, which may branch on a column, or is another one among conditions."""
    was_guarded = any(one.rule is Rule.ASSERTION_UNREACHABLE for one in old.obstacles)
    is_another = was_guarded and old.claim.subject.code != new.claim.subject.code
    return new.can_fail and (is_another or (old.case is NOTHING and new.case is not NOTHING))


def _title(test: Test) -> str:
    return f"`{test.name}`" if test.name else "the file's top level"
