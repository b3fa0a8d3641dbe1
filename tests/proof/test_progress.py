import pytest

from agent.proof.context import first_within
from agent.proof.evidence import TreeRun
from agent.proof.progress import SuiteProgress, declared_tests, describe_progress, expected_seconds
from agent.testing.report import Case
from agent.testing.suites import Suite
from agent.workspace.repository import open_repository


def cases(*ids, seconds=3.0):
    return {test: Case(test, test.partition("::")[2], file=test.partition("::")[0], seconds=seconds) for test in ids}


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        pytest.param(TreeRun(seconds=8), 8, id="nothing has ended"),
        pytest.param(TreeRun(cases("a::one", "a::two"), seconds=8), 8 + 8 * 3, id="the start is paid once"),
        pytest.param(TreeRun(cases("a::one[1]", "a::one[2]"), seconds=8), 8 + 9 * 6, id="parameters are one test"),
        pytest.param(TreeRun(cases("a::one", "b::one"), seconds=3), 3 + 5 * 3 / 5, id="in parallel, and a has ended"),
    ],
)
def test_length_of_a_suite_is_extrapolated(run, expected):
    assert expected_seconds(run, {"a": 4, "b": 6}) == pytest.approx(expected)


def test_a_javascript_runner_pays_a_start_for_each_file():
    run = TreeRun(cases("a.js::one", "b.js::one", seconds=0.001), seconds=4)
    assert expected_seconds(run, {"a.js": 1, "b.js": 1, "c.js": 8}) == pytest.approx(4 + 8 * 2 / 2)


def test_declared_tests_are_counted_in_the_suites_own_files(project):
    tree = project.commit(
        {
            "tests/test_a.py": "class T:\n    def test_a(self): ...\n\nasync def test_b(): ...\ndef helper(): ...\n",
            "tests/test_ü: x.py": "def test_a(): ...\n",
            "web/a.test.js": "it('a', f)\ntest.each([])('b', f)\nitem()\n",
            "calc.py": "def test_mode(): ...\n",
        }
    )
    with open_repository(project.root) as repo:
        python = declared_tests(repo, tree, [Suite("a", runner="pytest")])
        assert python == {"tests/test_a.py": 2, "tests/test_ü: x.py": 1}
        assert declared_tests(repo, tree, [Suite("a", "web", runner="jest")]) == {"web/a.test.js": 2}
        assert declared_tests(repo, repo.empty_tree(), [Suite("a")]) == {}


def test_results_can_be_read_while_a_suite_runs():
    suites, progress = [Suite("first"), Suite("second")], SuiteProgress()
    progress.end("first", TreeRun(cases("a::one")))
    progress.follow("second", lambda: list(cases("b::one").values()))
    assert (list(progress.so_far(suites).cases), progress.so_far(suites).timed_out) == (["a::one", "b::one"], True)
    assert not progress.so_far(suites[:1]).timed_out


@pytest.mark.parametrize(
    ("expected", "left"), [(0, "at most 14 min"), (90, "about 30 s"), (600, "about 9 min"), (5000, "at most 14 min")]
)
def test_progress_gives_tests_done_and_time_left(expected, left):
    text = describe_progress("base", TreeRun(cases("a::one", "a::two"), seconds=60), expected=expected, limit=900)
    assert text == f"tests on base: 2 done in 60 s; {left} left"


@pytest.mark.parametrize(("most", "taken"), [(0, ["aa"]), (5, ["aa", "bbb"]), (4, ["aa"])])
def test_files_are_taken_in_order_while_they_fit(most, taken):
    assert first_within(["aa", "bbb", "c"], len, most) == taken
