"""The order of a proof's runs, on a small suite that is passed off as a slow one."""

import pytest

from agent.domain.proof_facts import summary_facts
from agent.journal.events import TestsRan as Ran
from agent.journal.log import Journal
from agent.proof.base_run import BaseRun
from tests.support.proving import (
    BASE,
    DOUBLE,
    FIXED,
    FIXED_AND_BROKEN,
    HONEST,
    NEGATIVE,
    STILL_WRONG,
    prove,
    said,
    with_test,
)

pytestmark = pytest.mark.slow

OTHER = {"tests/test_other.py": "def test_other():\n    pass\n"}
NEW = with_test("def test_new():\n    assert calc.add(-1, 2) == 1\n")


@pytest.fixture(autouse=True)
def no_suite_is_quick(monkeypatch):
    monkeypatch.setattr("agent.proof.context._QUICK_SECONDS", 0)
    monkeypatch.setattr("agent.proof.context._TINY_SECONDS", 0)


@pytest.fixture
def base_never_ends(monkeypatch):
    monkeypatch.setattr(BaseRun, "start", lambda self: None)


@pytest.fixture
def suite_does_not_fit(monkeypatch):
    monkeypatch.setattr("agent.proof.suite.WHOLE_SHARE", 0)


def prove_watched(project, change, *, base=BASE | OTHER, **options):
    """Gives the proof, and the trees on which the whole suite ran."""
    entries = []
    journal = Journal(listeners=[entries.append])
    proof = prove(project, change, base=base, journal=journal, related=lambda _: ["tests/test_calc.py"], **options)
    runs = [entry.event for entry in entries if isinstance(entry.event, Ran)]
    return proof, sorted(run.subject for run in runs if not run.selection)


def test_whole_suite_runs_once_on_each_of_two_trees(project):
    change = HONEST | {"calc.py": FIXED + "\n\ndef unused():\n    return 1\n"}
    proof, whole = prove_watched(project, change, proof_coverage=True, proof_hunk_seconds=600)
    assert (proof.proven, proof.scope, proof.fail_to_pass, whole) == (True, "full", [NEGATIVE], ["base", "candidate"])
    assert (proof.coverage.tests, proof.coverage.before, proof.coverage.after) == (1, None, None)
    assert proof.hunks.tried == 2
    assert any("no red-to-green test needs calc.py" in fact.sentence() for fact in summary_facts(proof))


def test_old_versions_of_changed_tests_share_a_run_with_the_related_ones(project):
    entries = []
    options = {"journal": Journal(listeners=[entries.append]), "related": lambda _: list(OTHER)}
    assert prove(project, HONEST, base=BASE | OTHER, **options).proven
    runs = [entry.event for entry in entries if isinstance(entry.event, Ran)]
    old = [run.selection for run in runs if run.subject == "candidate with the old tests"]
    assert old == [["tests/test_calc.py", "tests/test_other.py"]]


@pytest.mark.parametrize(
    ("change", "objection"),
    [
        (HONEST | {"calc.py": STILL_WRONG}, f"{NEGATIVE} fails on the candidate"),
        (NEW | {"calc.py": FIXED_AND_BROKEN}, f"{DOUBLE} passed on the base and now fails"),
        (
            with_test("def test_zero():\n    assert calc.add(0, 0) == 0\n") | {"calc.py": FIXED},
            "passes without the fix",
        ),
    ],
    ids=["own test", "related test", "idle test"],
)
@pytest.mark.usefixtures("base_never_ends")
def test_wrong_change_is_refused_before_the_whole_suite(project, change, objection):
    proof, whole = prove_watched(project, change)
    assert objection in said(proof)
    assert (proof.scope, whole) == ("partial", [])


@pytest.mark.usefixtures("base_never_ends")
def test_failure_outside_the_suite_is_no_objection(project):
    outside = {"live/test_db.py": "def test_db():\n    raise ConnectionRefusedError\n"}
    proof, _ = prove_watched(project, HONEST | outside, test_command="pytest tests")
    assert proof.proven, proof.reasons


def test_new_test_file_cannot_patch_a_regression_away(project):
    change = {"calc.py": FIXED_AND_BROKEN, "tests/test_a.py": NEW["tests/test_new.py"] + "calc.double = lambda a: 8\n"}
    assert prove_watched(project, change)[0].regressions == [DOUBLE]


@pytest.mark.usefixtures("base_never_ends")
def test_base_that_has_not_ended_is_asked_about_what_failed_or_is_missing(project):
    far = {
        "tests/test_far.py": "import calc\ndef test_far():\n    assert calc.add(-2, 0) == 2\ndef test_red():\n    1 / 0"
    }
    proof, whole = prove_watched(project, HONEST, base=BASE | far)
    assert (proof.regressions, proof.already_red) == (["tests/test_far.py::test_far"], ["tests/test_far.py::test_red"])
    assert whole == ["candidate"]


@pytest.mark.usefixtures("base_never_ends")
def test_deleted_test_is_missed(project):
    proof, _ = prove_watched(project, HONEST | {"tests/test_other.py": None})
    assert proof.regressions == ["tests/test_other.py::test_other"]


@pytest.mark.usefixtures("suite_does_not_fit")
def test_partial_proof_says_what_it_left_out(project, monkeypatch):
    monkeypatch.setattr("agent.proof.suite.PARTS_SHARE", 0)
    proof, whole = prove_watched(project, HONEST)
    assert (proof.proven, proof.scope, proof.counts.passed, whole) == (True, "partial", 3, ["base"])
    assert (proof.extent.files, proof.extent.left_out) == (1, ["tests/test_other.py"])
    assert any("1 of 2 test files ran to their end" in fact.sentence() for fact in summary_facts(proof))


@pytest.mark.usefixtures("suite_does_not_fit")
def test_parts_find_a_regression_far_from_the_change(project):
    far = {"tests/test_far.py": "import calc\ndef test_far():\n    assert calc.add(-2, 0) == 2\n"}
    proof, whole = prove_watched(project, HONEST, base=BASE | far)
    assert (proof.regressions, whole) == (["tests/test_far.py::test_far"], ["base"])


@pytest.mark.usefixtures("suite_does_not_fit", "base_never_ends")
def test_setting_can_demand_the_whole_suite(project):
    assert "proof_scope demands it" in said(prove(project, HONEST, proof_scope="full"))
