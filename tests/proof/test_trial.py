"""Suites that are too slow to run whole on every tree."""

import pytest

from agent.journal.log import Journal
from agent.proof import prover
from tests.support.proving import BASE, DOUBLE, FIXED, FIXED_AND_BROKEN, HONEST, NEGATIVE, prove, said, with_test

pytestmark = pytest.mark.slow

OTHER = {"tests/test_other.py": "def test_other():\n    pass\n"}


@pytest.fixture(autouse=True)
def no_time_for_the_base(monkeypatch):
    monkeypatch.setattr(prover, "_BASE_SECONDS", 0)


def test_base_runs_only_what_failed_is_new_or_is_missing(project):
    entries = []
    change = {"calc.py": FIXED_AND_BROKEN} | with_test("def test_new():\n    assert calc.add(-1, 2) == 1\n")
    proof = prove(project, change, base=BASE | OTHER, journal=Journal(listeners=[entries.append]))
    assert (proof.regressions, proof.fail_to_pass, proof.scope) == ([DOUBLE], ["tests/test_new.py::test_new"], "full")
    on_base = [entry.event.selection for entry in entries if entry.event.subject == "base"]
    assert on_base[1:] == [["tests/test_calc.py"], [DOUBLE]]


def test_deleted_test_is_missed_on_a_slow_suite_too(project):
    proof = prove(project, HONEST | {"tests/test_other.py": None}, base=BASE | OTHER)
    assert (proof.regressions, proof.fail_to_pass) == (["tests/test_other.py::test_other"], [NEGATIVE])


@pytest.fixture
def no_time_for_the_candidate(monkeypatch):
    monkeypatch.setattr("agent.proof.trial._WHOLE_SHARE", 0)


@pytest.mark.usefixtures("no_time_for_the_candidate")
def test_related_tests_make_a_partial_proof(project):
    change = {"calc.py": FIXED} | with_test("def test_new():\n    assert calc.add(-1, 2) == 1\n")
    proof = prove(project, change, base=BASE | OTHER, related=lambda paths: ["tests/test_calc.py"])
    assert (proof.proven, proof.scope, proof.counts.passed) == (True, "partial", 3)
    assert "only related tests were run" in proof.caveats[0]


@pytest.mark.usefixtures("no_time_for_the_candidate")
def test_setting_can_demand_the_whole_suite(project):
    assert "proof_scope demands it" in said(prove(project, HONEST, proof_scope="full"))
