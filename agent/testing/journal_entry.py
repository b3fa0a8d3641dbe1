"""A run of tests as the journal records it."""

from collections import Counter
from collections.abc import Sequence

from agent.journal.events import TestsRan
from agent.testing.report import Case
from agent.testing.result import SuiteRun

_MOST_SELECTED = 50


def journal_entry(subject: str, suite: str, selection: Sequence[Case | str], run: SuiteRun) -> TestsRan:
    statuses = Counter(case.status for case in run.report.cases)
    return TestsRan(
        subject=subject,
        suite=suite,
        selection=[one if isinstance(one, str) else one.id for one in selection[:_MOST_SELECTED]],
        passed=statuses["passed"],
        failed=len(run.report.failures),
        skipped=statuses["skipped"],
        seconds=run.completed.seconds,
        incomplete=None if run.state.is_complete else run.state.value,
    )
