import json

import pytest

from tests.support.suites import open_bench, outcomes
from tests.support.toolchains import install_node_modules, require

TESTS = """\
{header}
describe("half", () => {{
  it("halves (even) numbers", () => {{ assert.equal(half(4), 2); }});
  it("rounds", () => {{ assert.equal(half(3), 2); }});
  it("rounds", () => {{}});
  it.skip("later", () => {{}});
}});
"""
COMMON = 'const assert = require("assert"); const { half } = require("../calc.js");'
MODULE = 'import assert from "assert"; import { half } from "../calc.js"; import { describe, it } from "vitest";'
RUNNERS = [
    pytest.param("node --test test/", f'{COMMON} const {{ describe, it }} = require("node:test");', id="node"),
    pytest.param("jest --bail test/", COMMON, id="jest", marks=pytest.mark.slow),
    pytest.param("vitest --bail 1", MODULE, id="vitest", marks=pytest.mark.slow),
]


@pytest.mark.parametrize(("script", "header"), RUNNERS)
def test_is_found_behind_npm_test_reports_and_selects(project, script, header):
    require("node")
    if not script.startswith("node"):
        install_node_modules(project.root)
    files = {
        ".gitignore": "node_modules/\n",
        "package.json": json.dumps({"scripts": {"test": "npm run unit && echo done", "unit": script}}),
        "calc.js": "exports.half = (n) => n / 2;\n",
        "test/a.test.js": TESTS.format(header=header),
        "test/broken.test.js": 'require("../missing.js");\n',
    }
    with open_bench(project, files) as bench:
        run = bench.run()
        halves = "test/a.test.js::half > halves (even) numbers"
        assert outcomes(run) == {
            halves: "passed",
            "test/a.test.js::half > rounds": "failed",
            "test/a.test.js::half > rounds (2)": "passed",
            "test/a.test.js::half > later": "skipped",
            "test/broken.test.js": "unloadable",
        }
        selected = outcomes(bench.run(run.report.by_id[halves]))
    assert selected == {halves: "passed"}
    failure = run.report.by_id["test/a.test.js::half > rounds"]
    assert (failure.file, failure.line) == ("test/a.test.js", 4)
    assert "1.5" in failure.message
    assert "missing.js" in run.report.by_id["test/broken.test.js"].message


@pytest.mark.slow
def test_vitest_reports_the_files_that_ended_before_a_crash(project):
    require("node")
    install_node_modules(project.root)
    stop = 'import { it } from "vitest"; it("stops", () => process.kill(process.ppid, "SIGKILL"));'
    files = {
        ".gitignore": "node_modules/\n",
        "package.json": json.dumps({"scripts": {"test": "vitest --no-file-parallelism"}}),
        "calc.js": "exports.half = (n) => n / 2;\n",
        "test/a.test.js": TESTS.format(header=MODULE),  # The larger file runs first.
        "test/b.test.js": stop,
    }
    with open_bench(project, files) as bench:
        crashed, whole = bench.run(), bench.run("test/a.test.js")
    assert crashed.problem
    assert {case.id: case.status for case in crashed.report.cases} == outcomes(whole)
    assert len(outcomes(whole)) == 4


def test_vitest_that_refuses_the_reporter_runs_without_it(project):
    report = '<testsuite><testcase classname="a.test.js" name="works"/></testsuite>'
    vitest = f"""#!/bin/bash
        [[ $* == *progress.mjs* ]] && echo 'Error: Failed to load custom Reporter from progress.mjs' && exit 1
        for word; do [[ $word == --outputFile.junit=* ]] && echo '{report}' > "${{word#*=}}"; done; true
    """
    with open_bench(project, {"vitest": vitest}, test_command="chmod +x vitest; ./vitest") as bench:
        assert outcomes(bench.run()) == {"a.test.js::works": "passed"}


@pytest.mark.parametrize(
    ("settings", "select", "is_used"),
    [({}, [], True), ({}, ["test/a.js"], False), ({"require": ["ts-node/register"]}, ["test/a.js"], True)],
    ids=["whole", "narrow", "narrow, with a compiler"],
)
def test_a_narrow_run_does_without_nyc_unless_that_loads_code(project, settings, select, is_used):
    require("node")
    files = {
        "package.json": json.dumps({"nyc": settings}),
        "tools/nyc": '#!/bin/sh\necho > used\nwhile [ "$1" != node ]; do shift; done\nexec "$@"\n',
        "test/a.js": 'require("node:test")("works", () => {});',
    }
    command = "chmod +x tools/nyc; tools/nyc --reporter text node --test"
    with open_bench(project, files, test_command=command) as bench:
        assert list(outcomes(bench.run(*select)).values()) == ["passed"]
        assert bench.copy.files.exists("used") is is_used
