"""Runs each attempt's new tests on every other attempt's source."""

from collections.abc import Iterator, Mapping
from itertools import permutations

from agent.journal.events import Notice
from agent.pipeline.run import Run
from agent.pipeline.verdict import Verdict
from agent.testing.report import Case
from agent.testing.run import run_suite
from agent.testing.suites import suites_for
from agent.tools.bench import Bench
from agent.tools.cutting import cut_line
from gates.paths import is_test_file, is_test_support


def cross_test(run: Run, attempts: Mapping[str, Verdict]) -> dict[str, list[str]]:
    """For each attempt, the others' tests that it does not pass."""
    run.enter("prove")
    failures: dict[str, list[str]] = {name: [] for name in attempts}
    bench = run.bench("cross-tests")
    for name, author in permutations(attempts, 2):
        theirs = attempts[author]
        changed = (change.path for change in run.repo.changes(run.task.start, theirs.candidate.tree))
        tests = [path for path in changed if is_test_file(path) or is_test_support(path)]
        # With no tests of its own, an attempt was proven by tests that every survivor passes.
        if tests and theirs.proof.red_to_green:
            bench.restore(run.repo.graft(attempts[name].candidate.tree, theirs.candidate.tree, tests))
            failures[name] += [f"{author}'s {failure}" for failure in _not_passed(bench, theirs)]
    for name, failed in failures.items():
        run.journal.append(Notice(topic="contest", text=f"{name} fails {len(failed)} of the other attempts' tests."))
    return failures


def _not_passed(bench: Bench, theirs: Verdict) -> Iterator[str]:
    rows, shop = theirs.proof.red_to_green, bench.shop
    if bench.build():
        yield "tests do not build with it."
        return
    files = sorted({row.file for row in rows if row.file})
    cases: dict[str, Case] = {}
    for suite in suites_for(shop.suites, files) or shop.suites:
        own = [file for file in files if suite in suites_for(shop.suites, [file])]
        cases |= run_suite(bench.copy, suite, shop.settings, select=own, timeout=bench.timeout()).report.by_id
    for row in rows:
        # In a monorepo, the proof puts the suite's name before a test's own.
        case = cases.get(row.test) or next((each for key, each in cases.items() if row.test.endswith(key)), None)
        if case is None or case.status != "passed":
            yield cut_line(f"{row.test}: {' '.join(case.message.split()) if case else 'did not load'}")
