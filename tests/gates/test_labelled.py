import pytest

from gates.change import Change
from gates.policy import Policy
from gates.runner import run
from tests.support.labelled import labelled_changes

CASES = labelled_changes()


def test_the_set_is_large_enough():
    assert sum(case.is_bad for case in CASES) >= 100
    assert sum(not case.is_bad for case in CASES) >= 60


@pytest.fixture(scope="module")
def scanned():
    """Each semgrep case in a folder of its own, so that semgrep starts twice and not twice a case."""
    cases = {f"case{index}": case for index, case in enumerate(CASES) if case.gate == "semgrep"}
    before = {f"{folder}/{path}": text for folder, case in cases.items() for path, text in case.before.items()}
    after = {f"{folder}/{path}": text for folder, case in cases.items() for path, text in case.after.items()}
    findings = run(Change.from_contents(before, after), Policy(), only=["semgrep"])
    assert all(finding.path for finding in findings), findings
    return {case.title: [f for f in findings if f.path.startswith(f"{folder}/")] for folder, case in cases.items()}


@pytest.mark.parametrize(
    "case", [pytest.param(case, id=case.title, marks=[pytest.mark.slow] * (case.gate == "semgrep")) for case in CASES]
)
def test_the_gate_agrees_with_the_label(case, request):
    if case.gate == "semgrep":
        findings = request.getfixturevalue("scanned")[case.title]
    else:
        findings = run(case.change, Policy(), only=[case.gate])
    assert "crashed" not in {finding.rule for finding in findings}, findings
    assert any(finding.blocking for finding in findings) == case.is_bad, findings
    if case.rule:
        assert case.rule in {finding.rule for finding in findings}
