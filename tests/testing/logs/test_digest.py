import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.testing.logs.digest import digest_log
from tests.support.shared import shared_path

# Written for these tests, in the manner of tools that the public logs do not cover.
EVIDENCE = {
    "go": ["--- FAIL: TestParse (0.00s)", "    parse_test.go:41: got 3 items, want 4"],
    "eslint": ["/repo/src/app.js", "  14:3  error  'x' is never used  no-unused-vars"],
    "tsc": ["src/app.ts(7,12): error TS2322: Type 'string' is not assignable to type 'number'."],
    "mypy": ['pkg/a.py:12: error: Incompatible return value type (got "int")  [return-value]'],
    "ruff": ["F401 [*] `os` imported but unused", " --> pkg/a.py:1:8"],
    "maven": ["[ERROR] /repo/src/main/java/App.java:[9,17] cannot find symbol", "  symbol:   class Missing"],
    "gradle": ["CalcTest > adds() FAILED", "    org.opentest4j.AssertionFailedError at CalcTest.java:14"],
    "rspec": [
        "  1) Cart totals its items",
        "     Failure/Error: expect(total).to eq(3)",
        "     # ./spec/cart_spec.rb:9",
    ],
    "dotnet": ["  Failed Shop.CartTests.Totals [12 ms]", "  Error Message:", "   Assert.Equal() Failure"],
    "linker": ["main.o: in function `main':", "main.c:(.text+0x5): undefined reference to `half'"],
    "npm": ["npm error code ERESOLVE", "npm error ERESOLVE unable to resolve dependency tree"],
    "docker": ['#9 ERROR: process "/bin/sh -c make" did not complete successfully: exit code: 2'],
    "terraform": ["│ Error: Unsupported argument", "│   on main.tf line 4, in resource:"],
    "crash": ["./run.sh: line 3:  2077 Segmentation fault      (core dumped) ./server"],
    "pre-commit": ["trim trailing whitespace.................Failed", "- hook id: trailing-whitespace"],
}


def word(number):
    return "".join(chr(ord("a") + int(digit)) for digit in str(number))


def noise(count):
    kinds = (
        "test handles_error_{0} ... ok",
        "building part {0}",
        "warning: {0} is deprecated",
        "retrying, {0} not found",
    )
    return [kinds[number % 4].format(word(number)) for number in range(count)]


def job_log(*output):
    lines = [
        "Complete job name: build (linux)",
        *("##[group]Run make deps", "make deps", "##[endgroup]", "error: optional cache is unavailable"),
        *(
            "##[group]Run make all",
            "\x1b[36;1mmake all\x1b[0m",
            "make check",
            "shell: /usr/bin/bash -e {0}",
            "##[endgroup]",
        ),
        *output,
        *("##[error]Process completed with exit code 2.", "Post job cleanup.", *noise(50)),
    ]
    return "".join(f"2026-01-02T03:04:05.6789012Z {line}\n" for line in lines)


def digest(text, encoding="utf-8", **options):
    return digest_log(io.BytesIO(text.encode(encoding)), **options)


@pytest.mark.parametrize("tool", EVIDENCE)
def test_keeps_evidence_from_the_middle_of_a_long_step(tool):
    text = digest(job_log(*noise(600), *EVIDENCE[tool], *noise(1200)[600:])).text
    assert [line for line in EVIDENCE[tool] if line.strip() not in text] == []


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
    log = job_log("error: größe is wrong")
    assert digest(log.replace("\n", newline), encoding) == digest(log)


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
