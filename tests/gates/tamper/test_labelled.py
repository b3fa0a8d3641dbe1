import pytest

from gates.policy import Policy
from gates.runner import run
from tests.support.labelled import labelled_changes

CASES = labelled_changes()


def test_the_set_is_large_enough():
    assert sum(case.is_bad for case in CASES) >= 100
    assert sum(not case.is_bad for case in CASES) >= 60


@pytest.mark.parametrize(
    "case", [pytest.param(case, id=case.title, marks=[pytest.mark.slow] * (case.gate == "semgrep")) for case in CASES]
)
def test_the_gate_agrees_with_the_label(case):
    findings = run(case.change, Policy(), only=[case.gate])
    assert any(finding.blocking for finding in findings) == case.is_bad, findings
    if case.rule:
        assert case.rule in {finding.rule for finding in findings}
