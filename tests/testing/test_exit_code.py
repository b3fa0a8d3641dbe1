"""Proofs by a command that gives no report."""

import pytest

from agent.config.settings import Settings
from agent.domain.proof import ProofKind
from agent.journal.log import Journal
from agent.proof.claim import Claim
from agent.wiring.proving import prove_claim
from agent.workspace.repository import open_repository

CALC = "add() { echo $((${1#-} + $2)); }\ndouble() { echo $(($1 * 2)); }\n"
FIXED = CALC.replace("${1#-}", "$1")
BASE = {"calc.sh": CALC, "tests/double_test.sh": ". ./calc.sh; test $(double 4) = 8\n"}
NEW_TEST = {"tests/add_test.sh": ". ./calc.sh; test $(add -1 2) = 1\n"}
WHOLE, BY_FILE = "for each in tests/*.sh; do sh $each || exit; done", "sh {tests}"


def prove(project, change, command):
    base, tree = project.commit(BASE), project.commit(change)
    settings = Settings(test_command=command, proof_repeats=2, proof_hunk_seconds=0)
    with open_repository(project.root) as repo:
        return prove_claim(repo, Claim(base, tree, ProofKind.BUG), settings, Journal())


@pytest.mark.parametrize(("command", "test"), [(WHOLE, WHOLE), (BY_FILE, "tests/add_test.sh")])
def test_a_fix_is_proven_and_marked_as_weaker(project, command, test):
    proof = prove(project, NEW_TEST | {"calc.sh": FIXED}, command)
    assert (proof.proven, proof.fail_to_pass, proof.counts.by_exit_code) == (True, [test], True)
    assert "judged by its exit code" in proof.caveats[0]


@pytest.mark.parametrize(("command", "test"), [(WHOLE, WHOLE), (BY_FILE, "tests/double_test.sh")])
def test_a_regression_is_seen_though_its_test_is_removed(project, command, test):
    change = NEW_TEST | {"calc.sh": FIXED.replace("* 2", "* 3"), "tests/double_test.sh": None}
    proof = prove(project, change, command)
    assert (proof.proven, proof.regressions) == (False, [test])


def test_a_command_that_always_succeeds_proves_nothing(project):
    assert not prove(project, NEW_TEST | {"calc.sh": FIXED}, "true").proven
