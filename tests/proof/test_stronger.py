"""Coverage, hunks, and code that the tests never load."""

from itertools import count
from types import SimpleNamespace

import pytest

from agent.domain.proof_facts import all_facts
from agent.proof.evidence import Side
from agent.proof.executor import SuiteExecutor
from agent.proof.hunks import reversals
from gates.change import Change
from tests.support.proving import BASE, CALC, FIXED, HONEST, TEST_NEGATIVE, TESTS, prove, said, with_test

STALE = BASE | {
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["local"]\n',
    "local/calc.py": CALC,
}
TIDIED = {"calc.py": CALC.replace("a * 2", "a + a")}


def test_lines_that_did_not_run_and_hunks_that_no_test_needs(project, monkeypatch):
    monkeypatch.setattr("agent.proof.context._TINY_SECONDS", 600)  # Even on a busy machine.
    change = HONEST | {"calc.py": FIXED + "\n\ndef unused(a):\n    b = a\n    return b\n"}
    proof = prove(project, change, proof_coverage=True, proof_hunk_seconds=600)
    assert proof.proven, proof.reasons
    coverage, hunks = proof.coverage, proof.hunks
    assert (coverage.ran, coverage.changed, [str(lines) for lines in coverage.missed]) == (2, 4, ["calc.py:10-11"])
    assert (coverage.before, coverage.after) == (100, 71.4)
    assert (hunks.total, hunks.tried, [str(lines) for lines in hunks.unneeded]) == (2, 2, ["calc.py:7-11"])


def test_refactor_of_code_that_the_tests_never_load(project):
    proof = prove(project, TIDIED, base=STALE, kind="refactor")
    assert not proof.proven
    assert "The tests never load calc.py" in said(proof)


@pytest.mark.slow
def test_build_command_brings_the_copy_up_to_date(project):
    proof = prove(project, TIDIED, base=STALE, kind="refactor", build_command="cp calc.py local/", proof_coverage=True)
    assert proof.proven, proof.reasons
    assert (proof.coverage.ran, proof.coverage.changed) == (1, 1)


@pytest.mark.slow
def test_fix_that_never_reaches_the_tests_says_why(project):
    assert said(prove(project, HONEST, base=STALE)).startswith("The tests never load calc.py")


@pytest.mark.slow
def test_reading_the_source_as_text_is_not_loading_it(project):
    change = {"other.py": "LIMIT = 2\n"} | with_test(
        "def test_text():\n    assert 'T = 2' in open('other.py').read()\n"
    )
    proof = prove(project, change, base=BASE | {"other.py": "LIMIT = 1\n"}, proof_coverage=True)
    assert not proof.proven
    assert "The tests never load other.py" in said(proof)


@pytest.mark.slow
def test_honest_change_is_proven_where_measuring_is_impossible(project):
    tests = TESTS + "\n\ndef test_short():\n    assert len(open('calc.py').readlines()) == 6\n"
    proof = prove(project, TIDIED, base=BASE | {"tests/test_calc.py": tests}, kind="refactor", proof_coverage=True)
    assert (proof.proven, proof.coverage) == (True, None)
    assert "could not be measured" in proof.caveats[0]


def test_each_hunk_of_code_is_reverted_alone():
    before = {"a.py": "a = 1\nkeep()\ngone()\nkeep()\n# old\nkeep()\n", "README.md": "a"}
    after = {"a.py": "a = 2\nkeep()\nkeep()\n# new\nkeep()\n", "README.md": "b", "b.py": "b = 1\n"}
    found = {str(one.lines): one.files for one in reversals(Change.from_contents(before, after).files)}
    assert found == {
        "a.py:1": {"a.py": b"a = 1\nkeep()\nkeep()\n# new\nkeep()\n"},
        "a.py:3": {"a.py": b"a = 2\nkeep()\ngone()\nkeep()\n# new\nkeep()\n"},
        "b.py:1": {"b.py": None},
    }


def test_a_docstring_with_examples_is_no_hunk_of_the_fix():
    source = 'def f():\n    """Gives {0}.\n\n    >>> f()\n    {0}\n    """\n    return {0}\n'
    change = Change.from_contents({"a.py": source.format(1).encode()}, {"a.py": source.format(2).encode()})
    assert [str(one.lines) for one in reversals(change.files)] == ["a.py:7"]


@pytest.mark.slow
def test_hunks_that_there_was_no_time_for_are_named(project, monkeypatch):
    ticks = count(step=100)
    monkeypatch.setattr("agent.proof.hunks.time", SimpleNamespace(monotonic=lambda: next(ticks)))
    proof = prove(project, HONEST | {"calc.py": FIXED + "\n\nMARK = 1\n"}, proof_hunk_seconds=60)
    assert [fact.sentence() for fact in all_facts(proof) if fact.label == "Hunks"] == [
        "0 of 2 hunks reverted in turn.",
        "There was no time to revert calc.py:2, calc.py:7-9.",
    ]


@pytest.mark.slow
def test_a_tree_that_has_none_of_the_changed_tests_is_not_built(project, monkeypatch):
    subjects, run = [], SuiteExecutor.run
    monkeypatch.setattr(SuiteExecutor, "run", lambda self, job: subjects.append(job.subject) or run(self, job))
    assert prove(project, {"calc.py": FIXED} | with_test(TEST_NEGATIVE)).proven
    assert Side.TESTS_FIRST in subjects
    assert Side.OLD_TESTS not in subjects
