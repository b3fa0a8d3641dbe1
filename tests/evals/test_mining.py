import pytest

from agent.evals.mining.experiment import turned_green
from agent.evals.mining.history import brought_in, new_names, statement
from agent.evals.suite import read_suite
from agent.journal.folder import ResultFolder
from agent.proof.evidence import TreeRun
from agent.testing.report import Case
from gates.change import Change
from tests.support.github.results import proven_result, task_at
from tests.support.histories import START, check_for, darner, stock
from tests.support.toolchains import require


def test_only_commits_whose_tests_go_from_red_to_green_are_kept(mined):
    assert {name: task.commit for name, task in mined.tasks.items()} == mined.commits
    assert mined.ran.json["tasks"] == 3
    assert mined.ran.json["dropped"] == {"no_tests": 4, "never_red": 1, "does_not_run": 1, "flaky": 1}
    assert mined.project.git("status", "--porcelain", "--ignored") == ""


def test_a_task_keeps_its_fix_and_its_tests_apart(mined):
    task = mined.tasks["apples"]
    assert task.statement == "Sell apples"
    assert b"+apples" in task.patch
    assert b"tests/" not in task.patch
    assert b"a/shop.dat" not in task.test_patch
    assert [test.rpartition("::")[2] for test in task.pass_to_pass] == ["open"]


def test_a_merge_whose_tests_and_fix_came_apart_is_one_task(mined):
    assert mined.tasks["pears"].statement == "Expect pears\n\nSell pears"


def test_finding_nothing_is_a_no_and_spares_an_earlier_suite(project, tmp_path):
    project.commit(START)
    (suite := tmp_path / "suite.jsonl").write_text("earlier")
    ran = darner(project.root, "eval", "--json", "mine", "--out", suite)
    assert (ran.returncode, ran.json["tasks"], suite.read_text()) == (1, 0, "earlier")


def test_tests_that_never_start_are_bad_settings(project, tmp_path):
    project.commit(START)
    project.commit(stock(project, "figs") | check_for("figs"))
    ran = darner(project.root, "eval", "mine", "--out", tmp_path / "s.jsonl", "--test-command", "no-such-runner")
    assert ran.returncode == 2
    assert "no-such-runner" in ran.stderr


def test_a_failed_run_becomes_a_task_with_the_words_of_its_issue(project, tmp_path):
    start = project.commit(START | check_for("figs"))
    result, suite = ResultFolder(tmp_path / "result"), tmp_path / "suite.json"
    result.save(proven_result(task_at(start, number=7, key="issue-7", body="No figs."), outcome="gave_up"))
    project.commit({"README.md": "Hello"}, "Fixes #70")
    assert "--fix" in darner(project.root, "eval", "add", result.path, "--out", suite).stderr

    fix = project.commit(stock(project, "figs"), "Sell figs\n\nFixes #7")
    assert darner(project.root, "eval", "add", result.path, "--out", suite).returncode == 0
    [task] = read_suite(suite)
    assert (task.id, task.commit, task.statement) == ("issue-7", fix, "The total is too low\n\nNo figs.")
    assert len(task.fail_to_pass) == 1


def test_each_commit_belongs_to_the_merge_that_first_brought_it():
    parents = {"m2": ["m1", "c"], "c": ["b", "m1"], "b": ["a"], "m1": ["root", "a"], "a": ["root"], "root": []}
    assert brought_in(parents, "m2") == {"m2": ["c", "b"], "m1": ["a"], "root": []}


def run_of(*cases, **more):
    return TreeRun({case.id: case for case in cases}, **more)


NEW, OTHER = Case("a.py::new", classname="a", file="a.py"), Case("b.py::old", classname="b", file="b.py")


@pytest.mark.parametrize(
    ("red", "counts"),
    [
        (run_of(Case(NEW.id, status="failed"), OTHER), True),
        (run_of(Case("a.py", status="errored", file="a.py", failed_to_load=True), OTHER), True),
        (run_of(problem="The build exited with code 1."), True),
        (run_of(Case(NEW.id, status="skipped"), OTHER), False),
        (run_of(OTHER), False),
        (run_of(Case("c.py", status="errored", file="c.py", failed_to_load=True), OTHER), False),
    ],
    ids=["fails", "not imported", "not compiled", "skipped", "absent", "another file is not imported"],
)
def test_what_counts_as_red(red, counts):
    assert (NEW.id in [one.test for one in turned_green(red, run_of(NEW, OTHER))]) is counts


def test_the_statement_names_what_only_the_fix_and_its_tests_know():
    change = Change.from_contents(
        {"a.py": "def old(): ...\n"}, {"a.py": "def old(x): ...\ndef new(): ...\ndef _own(): ...\n"}
    )
    names = new_names(change.files, b"+assert new() == old(1)\n")
    assert statement(["Add it\r\n"], names) == "Add it\n\nThe change is expected to define `new`."


RUST = "pub fn two() -> u8 { %d }\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn runs() {}\n%s}\n"
LANGUAGES = {
    "pytest": (
        {"conftest.py": "", "calc.py": "ONE = 1\n", "test_a.py": "def test_runs(): ...\n"},
        {"calc.py": "ONE = 1\nTWO = 2\n", "test_b.py": "from calc import TWO\ndef test_two(): assert TWO == 2\n"},
    ),
    "node": (
        {"package.json": '{"scripts": {"test": "node --test"}}', "two.js": "module.exports = 3\n"},
        {
            "two.js": "module.exports = 2\n",
            "two.test.js": "require('node:test')('two', () => require('assert').equal(require('./two'), 2))\n",
        },
    ),
    "cargo": (
        {
            ".gitignore": "target/\nCargo.lock\n",
            "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
            "src/lib.rs": RUST % (3, ""),
        },
        {"src/lib.rs": RUST % (2, "    #[test]\n    fn two() { assert_eq!(super::two(), 2); }\n")},
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("program", LANGUAGES)
def test_a_detected_runner_mines_and_grades(project, tmp_path, program):
    require(program)
    for files in LANGUAGES[program]:
        project.commit(files)
    suite = tmp_path / "suite.jsonl"
    ran = darner(project.root, "eval", "mine", "--out", suite, "--set", "proof_repeats=2")
    assert ran.returncode == 0, ran.stdout + ran.stderr
    [task] = read_suite(suite)
    assert [test[-3:].lower() for test in task.fail_to_pass] == ["two"]
    for solver, resolved in (("reference", 1), ("empty", 0)):
        ran = darner(project.root, "eval", "run", suite, "--solver", solver, "--out", tmp_path / solver, "--json")
        assert (ran.json["pass_at_1"]["count"], ran.json["pass_at_1"]["of"]) == (resolved, 1)
