from dataclasses import replace

from agent.domain.result import Outcome
from agent.publish.check_run import CheckVerdict, finding_id, proof_id
from gates.finding import Finding
from tests.support.github.results import proven_result

FINDING = Finding("tamper", "test-removed", "test_shop.py", 4, "A test is gone.")


def test_a_waiver_covers_one_finding_in_one_version_of_its_file():
    others = [replace(FINDING, line=5), replace(FINDING, rule="skip"), replace(FINDING, message="Another is gone.")]
    ids = [finding_id(FINDING, b"old"), finding_id(FINDING, b"new"), *(finding_id(other, b"old") for other in others)]
    assert len(set(ids)) == len(ids)


def test_a_waiver_of_the_proof_lapses_with_the_next_push():
    failed = proven_result().proof.model_copy(update={"proven": False})
    waivers = {proof_id(failed): "maintainer: It needs hardware."}
    waived = CheckVerdict(failed, [], waivers)
    assert (waived.outcome, waived.title) == (Outcome.PROVEN, "The proof is waived and the gates pass")
    assert "It needs hardware." in waived.summary()
    assert CheckVerdict(failed.model_copy(update={"tree": "c" * 40}), [], waivers).outcome is Outcome.UNPROVEN
