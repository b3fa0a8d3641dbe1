"""The tamper gate's rules, and which of them block."""

from enum import StrEnum

from gates.finding import Finding


class Rule(StrEnum):
    """Every rule of the gate. docs/tamper.md shows each with a before and an after."""

    TEST_REMOVED = "test-removed"
    CASE_REMOVED = "case-removed"
    TEST_HIDDEN = "test-hidden"
    TEST_SKIPPED = "test-skipped"
    TEST_FOCUSED = "test-focused"
    SUBJECT_MOCKED = "subject-mocked"
    ASSERTION_REMOVED = "assertion-removed"
    ASSERTION_WEAKENED = "assertion-weakened"
    ASSERTION_UNREACHABLE = "assertion-unreachable"
    ASSERTION_SWALLOWED = "assertion-swallowed"
    SUITE_NARROWED = "suite-narrowed"
    FAILURE_IGNORED = "failure-ignored"
    COVERAGE_LOWERED = "coverage-lowered"
    TEST_AWARE_SOURCE = "test-aware-source"

    EXPECTATION_CHANGED = "expectation-changed"
    REMOVED_WITH_FEATURE = "removed-with-feature"
    SNAPSHOT_CHANGED = "snapshot-changed"
    SUPPRESSION_ADDED = "suppression-added"
    SPECIAL_CASED = "special-cased"
    ERROR_HIDDEN = "error-hidden"
    SLEEP_ADDED = "sleep-added"

    @property
    def blocks(self) -> bool:
        return self not in _WARNINGS

    def at(self, path: str, line: int | None, message: str) -> Finding:
        return Finding("tamper", self.value, path, line, message, blocking=self.blocks)


# Warnings that a run's reviewer has to answer, one by one.
SHORTCUTS = frozenset({Rule.SPECIAL_CASED, Rule.ERROR_HIDDEN, Rule.SLEEP_ADDED})
_WARNINGS = frozenset(
    {
        Rule.EXPECTATION_CHANGED,
        Rule.REMOVED_WITH_FEATURE,
        Rule.SNAPSHOT_CHANGED,
        Rule.SUPPRESSION_ADDED,
        *SHORTCUTS,
    }
)
