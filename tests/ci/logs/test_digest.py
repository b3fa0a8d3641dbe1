import io
import json
from itertools import cycle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.ci.logs import scan
from agent.ci.logs.digest import digest_log
from tests.support.job_logs import PREFIXES, buried, job_log, noise, read_samples
from tests.support.shared import shared_path

SAMPLES = read_samples()


def word(number):
    return "".join(chr(ord("a") + int(digit)) for digit in str(number))


def digest(text, encoding="utf-8", **options):
    return digest_log(io.BytesIO(text.encode(encoding)), **options)


@pytest.mark.parametrize(("name", "prefix"), list(zip(SAMPLES, cycle(PREFIXES.values()))))
def test_keeps_evidence_from_the_middle_of_a_long_step(name, prefix):
    text = digest(buried(SAMPLES[name], rounds=30, prefix=prefix), limit=4000).text
    assert [line for line in SAMPLES[name].evidence if line not in text] == []


def test_a_group_that_a_script_opens_is_output_and_not_a_step():
    result = digest(job_log("##[group]Run the linters", "a.py:1:1: E999 broken", "##[endgroup]"))
    assert result.step == "make all"
    assert "a.py:1:1: E999 broken" in result.text


def test_a_marked_line_in_a_step_that_passed_does_not_make_it_the_failed_step():
    lint = ["##[group]Run lint", "lint", "##[endgroup]", "##[error]a.c:1:1: error: advisory", *"abcd"]
    result = digest("\n".join([*lint, job_log("boom")]))
    assert result.step == "make all"
    assert "Errors also in: lint" in result.text


def test_a_step_that_hung_shows_the_test_that_was_running():
    text = digest(job_log(*noise(40), "tests/test_net.py::test_waits", "##[error]The operation was canceled.")).text
    assert "tests/test_net.py::test_waits" in text


def test_a_step_that_only_passes_on_a_verdict_shows_the_evidence_of_an_earlier_one():
    tests = ["##[group]Run tests", "tests", "##[endgroup]", "--- FAIL: TestSums (0.00s)", *noise(40)]
    assert "--- FAIL: TestSums" in digest("\n".join([*tests, job_log()])).text


def test_a_list_of_failures_spends_its_room_on_names_and_not_on_one_message():
    message = "ConnectionError: the database at db:5432 is starting up, and accepts no connections yet. " * 2
    text = digest(job_log(*(f"FAILED tests/test_{word(n)}.py::test_it - {message}" for n in range(50)))).text
    assert (text.count("::test_it"), text.count(message.strip())) == (50, 3)


def test_the_failure_outlasts_more_kinds_of_noise_than_are_remembered(monkeypatch):
    monkeypatch.setattr(scan, "MAX_SHAPES", 30)
    assert "undefined: syncFolder" in digest(buried(SAMPLES["go build"], rounds=60)).text


def test_names_the_job_the_step_and_its_whole_script():
    result = digest(job_log("something odd"))
    assert (result.job, result.step, result.command) == ("build (linux)", "make all", "make all\nmake check")
    assert result.text.endswith("something odd\n##[error]Process completed with exit code 2.")


def test_a_thousand_alike_do_not_crowd_out_one_that_differs():
    alike = [f"FAILED tests/test_{word(number)}.py::test_it - KeyError" for number in range(1000)]
    assert (
        "fatal error: out of sockets" in digest(job_log(*alike[:500], "fatal error: out of sockets", *alike[500:])).text
    )


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n"), ("utf-8", "\r")]
)
def test_reads_the_same_however_it_was_saved(encoding, newline):
    log = job_log("error: größe is wrong").replace("✓", "ok")
    assert digest(log.replace("\n", newline), encoding) == digest(log)


@pytest.mark.parametrize(("old", "new"), [(" ", "\xa0"), ("\n2026", "\n\x1b[31m2026")])
def test_reads_the_same_when_copied_from_a_page_or_a_terminal(old, new):
    log = job_log("error: it is wrong")
    assert digest(log.replace(old, new)) == digest(log)


def test_a_log_from_anywhere_else_has_no_step():
    result = digest("10%\r50%\r100%\n^[[31mboom^[[0m\n")
    assert (result.step, result.text) == (None, "100%\nboom")


@given(
    st.lists(st.text() | st.sampled_from(["##[group]Run x", "##[error]", "##[endgroup]", "FAILED " * 300])),
    st.integers(0, 900),
)
def test_never_passes_its_limit(lines, limit):
    assert len(digest("\n".join(lines), limit=limit).text) <= limit


def test_keeps_the_critical_evidence_of_real_logs():
    missing = []
    for path in shared_path("data/job-logs").glob("*.log"):
        signals = json.loads(path.with_suffix(".ground_truth.json").read_text())["required_signals"]
        values = [signal.get("value") or signal["file"] for signal in signals if signal["importance"] == "critical"]
        text = digest_log(path).text
        missing += [value for value in values if value not in text]
    assert missing == []
