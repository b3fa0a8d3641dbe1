"""Reports that real runners wrote, from the public test data."""

import json
from dataclasses import asdict

import pytest

from agent.errors import BadInput
from agent.testing.junit.read import read_reports
from tests.support.shared import shared_path

PLAIN, TRICKY = shared_path("data/junit"), shared_path("data/junit-tricky")
EXPECTED = json.loads((PLAIN / "expected.json").read_text())
READINGS = json.loads((TRICKY / "readings.json").read_text())

# Tests, of which broken, skipped and flaky, once retries are merged; and whether the report is green.
RIGHT_READINGS = {
    "enricomi-junit.multiresult.xml": (4, 2, 1, 0, False),
    "enricomi-no-cases-but-tests.xml": (0, 0, 0, 0, False),
    "enricomi-tst-disabled.xml": (31, 20, 5, 0, False),
    "gen-ctest-notrun.xml": (3, 1, 1, 0, False),
    "gen-node-test-ansi.xml": (2, 1, 0, 0, False),
    "gen-pytest-rerun.xml": (3, 1, 0, 1, False),
    "gen-pytest-teardown.xml": (2, 1, 0, 0, False),
    "jenkins-junit-report-6700.xml": (1, 1, 0, 0, False),
    "jenkins-junit-report-nested-testsuites.xml": (3, 1, 0, 0, False),
    "launchable-prove-report.xml": (8, 3, 0, 0, False),
    "mikepenz-flaky_retries-flaky_all_failures.xml": (1, 1, 0, 0, False),
    "mikepenz-flaky_retries-flaky_success_first.xml": (1, 1, 0, 0, False),
    "mikepenz-issues-testDisabled.xml": (22, 6, 10, 0, False),
    "mikepenz-junit-server-test-report.xml": (3, 0, 1, 1, True),
    "mikepenz-junit-web-test-expected.xml": (6, 1, 1, 0, False),
}


@pytest.mark.parametrize("name", EXPECTED)
def test_plain_counts(name):
    expected, report = EXPECTED[name], read_reports([PLAIN / name])
    if expected.get("unreadable"):
        assert "cut off" in report.problems[0]
        assert not report.green
        return
    assert asdict(report.counts).items() <= expected.items()
    assert len(report.failures) == expected["failed"] + expected["errored"]
    assert report.green == (expected["cases"] > 0 and not report.failures)
    assert all(case.message for case in report.failures)


@pytest.mark.parametrize("name", RIGHT_READINGS)
def test_reports_that_a_plain_count_misreads(name):
    report = read_reports([TRICKY / name])
    skipped = sum(case.status == "skipped" for case in report.cases)
    flaky = sum(case.flaky for case in report.cases)
    assert (len(report.cases), len(report.failures), skipped, flaky, report.green) == RIGHT_READINGS[name]
    if READINGS[name]["simple_rule"] != "unreadable":
        assert asdict(report.counts) == READINGS[name]["simple_rule"]
    lean = read_reports([TRICKY / name], keep_passed=False)
    assert ([case.name for case in lean.failures], lean.green) == (
        [case.name for case in report.failures],
        report.green,
    )


def test_other_xml_is_not_an_empty_report():
    with pytest.raises(BadInput, match="not a JUnit report"):
        read_reports([TRICKY / "enricomi-non-junit.xml"])


@pytest.mark.parametrize(
    ("name", "file", "line"),
    [
        ("mikepenz-python-report.xml", "python/test_sample.py", 10),
        ("launchable-vitest-report.xml", "__test__/sub.test.tsx", 12),
        ("mikepenz-nextest-basic.xml", "tests/parry3d.rs", 154),
        ("captain-minitest.xml", "test/failing_test.rb", 5),
        ("captain-exunit.xml", "test/exunitexample_web/views/exception_test.exs", 7),
        ("dorny-jest-junit.xml", "__tests__/main.test.js", 10),
        ("mikepenz-cunit-testFailure.xml", "/dumm/core/tests/testFailure.cpp", 77),
        ("jenkins-gh-237-TEST-io.olamy.AlwaysFailTest.xml", "io/olamy/AlwaysFailTest.java", 23),
    ],
)
def test_a_failure_has_its_file_and_line(name, file, line):
    failure = read_reports([PLAIN / name]).failures[0]
    assert (failure.file, failure.line) == (file, line)
