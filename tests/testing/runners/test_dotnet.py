"""The TRX reader, on a report written from the format's description. `dotnet test` itself is not run."""

from io import BytesIO

import pytest

from agent.testing.frames import Locator
from agent.testing.runners.compiler import compile_errors
from agent.testing.runners.dotnet import read_trx

TRX = """\ufeff<?xml version="1.0" encoding="utf-8"?>
<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010">
  <Results>
    <UnitTestResult testId="1" testName="Shop.CalcTests.Adds(a: 1)" duration="00:00:01.5000000" outcome="Passed" />
    <UnitTestResult testId="2" testName="Rounds" outcome="Failed"><Output><ErrorInfo>
      <Message>Expected 2, but was 1.5</Message>
      <StackTrace>   at Shop.CalcTests.Rounds() in /shop/CalcTests.cs:line 12</StackTrace>
    </ErrorInfo></Output></UnitTestResult>
    <UnitTestResult testId="3" testName="Later" outcome="NotExecuted" />
  </Results>
  <TestDefinitions>
    <UnitTest id="1"><TestMethod className="Shop.CalcTests" name="Adds" /></UnitTest>
    <UnitTest id="2"><TestMethod className="Shop.CalcTests, Shop" name="Rounds" /></UnitTest>
    <UnitTest id="3"><TestMethod className="Shop.CalcTests" name="Later" /></UnitTest>
  </TestDefinitions>
  <ResultSummary><RunInfos><RunInfo><Text>{notice}</Text></RunInfo></RunInfos></ResultSummary>
</TestRun>"""


def read(notice="", end=None):
    return read_trx(BytesIO(TRX.format(notice=notice).encode()[:end]))


def test_reads_outcomes_messages_and_frames():
    report = read()
    assert {case.id: case.status for case in report.cases} == {
        "Shop.CalcTests::Adds(a: 1)": "passed",
        "Shop.CalcTests::Rounds": "failed",
        "Shop.CalcTests::Later": "skipped",
    }
    [failure] = report.failures
    assert (failure.message, failure.frames[0][:2]) == ("Expected 2, but was 1.5", ("/shop/CalcTests.cs", 12))
    assert not report.problems


@pytest.mark.parametrize(("declared", "saved"), [("utf-8", "utf-16"), ("shift_jis", "shift_jis"), ("none", "utf-8")])
def test_a_report_reads_the_same_however_it_was_saved(declared, saved):
    text = TRX.format(notice="&#x1B;[31m").removeprefix("\ufeff").replace("utf-8", declared).replace("\n", "\r\n")
    assert read_trx(BytesIO(text.encode(saved))) == read()


def test_a_crash_or_a_cut_off_report_is_a_problem():
    assert "crashed" in read("The active test run was aborted. Reason: Test host process crashed").problems[0]
    assert "cut off" in read(end=400).problems[0]


def test_a_compile_error_stands_for_its_file():
    output = "/shop/CalcTests.cs(7,9): error CS0117: 'Calc' has no 'Triple' [/shop/Shop.csproj]\n"
    [report] = compile_errors(output, Locator(lambda _: True, "/shop"))
    assert [(case.id, case.line, case.failed_to_load) for case in report.cases] == [("CalcTests.cs", 7, True)]
