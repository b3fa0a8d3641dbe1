import json

import pytest

from agent.testing.result import lacks_environment
from agent.testing.runners.go import read_events
from tests.support.suites import open_bench, outcomes
from tests.support.toolchains import require

FILES = {
    "go.mod": "module example.test/m\n\ngo 1.20\n",
    "calc/calc_test.go": """\
        package calc

        import "testing"

        func TestRight(t *testing.T) {}
        func TestParts(t *testing.T) {
            t.Run("odd one", func(t *testing.T) { t.Errorf("got %d, want 2", 1) })
        }
        func TestLater(t *testing.T) { t.Skip() }
        """,
    "broken/broken_test.go": 'package broken\n\nimport "testing"\n\nfunc TestNew(t *testing.T) { Missing() }\n',
}


@pytest.mark.slow
def test_is_found_reports_and_selects(project):
    require("go")
    with open_bench(project, FILES) as bench:
        run = bench.run()
        assert outcomes(run) == {
            "example.test/m/broken": "unloadable",
            "example.test/m/calc::TestRight": "passed",
            "example.test/m/calc::TestParts/odd_one": "failed",
            "example.test/m/calc::TestParts": "failed",
            "example.test/m/calc::TestLater": "skipped",
        }
        right = run.report.by_id["example.test/m/calc::TestRight"]
        assert outcomes(bench.run(right)) == {right.id: "passed"}
        assert len(outcomes(bench.run("calc/calc_test.go"))) == 4
    odd, broken = (run.report.by_id[f"example.test/m/{name}"] for name in ("calc::TestParts/odd_one", "broken"))
    assert (odd.file, odd.line, odd.message) == ("calc/calc_test.go", 7, "calc_test.go:7: got 1, want 2")
    assert broken.file == "broken/broken_test.go"
    assert "undefined: Missing" in broken.message


def events(*rows):
    return [json.dumps({"Package": "m", **row}) if isinstance(row, dict) else row for row in rows]


def test_older_versions_print_compile_errors_as_text():
    (case,) = read_events(events("# m [m.test]", "./a_test.go:5:2: undefined: New", "FAIL\tm [build failed]"))
    assert (case.id, case.failed_to_load) == ("m", True)
    assert "undefined: New" in case.message


@pytest.mark.parametrize(
    ("printed", "is_environment"),
    [
        ("./a_test.go:5:2: undefined: New", False),
        ("open /cache/go-build/0a/0a1b-d: permission denied", True),
        ("a.go:4:2: module lookup disabled by GOPROXY=off", True),
    ],
)
def test_a_build_that_fails_for_no_fault_of_the_code_has_not_started(printed, is_environment):
    assert lacks_environment(read_events(events("# m", printed, "FAIL\tm [setup failed]"))) is is_environment


def test_a_test_that_never_ends_is_an_error():
    (case,) = read_events(events({"Action": "run", "Test": "TestExits"}, {"Action": "fail"}))
    assert (case.id, case.status) == ("m::TestExits", "errored")
