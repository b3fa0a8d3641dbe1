import pytest

from agent.config.load import load_settings
from agent.domain.proof import ChangedExpectation, Proof
from agent.pipeline.gating import run_gates, why_not_allowed
from agent.workspace.repository import open_repository
from gates.license.dependency import Dependency
from gates.policy import AcceptedTest
from tests.support.registry import python_package, serve_registry


def test_one_package_is_judged_as_the_gate_would(project):
    base = project.commit({"README.md": "Hello\n"})
    settings = load_settings(b"gates: {licenses: {deny: [ISC]}}")
    with serve_registry() as registry, open_repository(project.root) as repo:
        registry.files |= python_package("free", "MIT") | python_package("refused", "ISC")
        environ = {"PIP_INDEX_URL": f"{registry.url}/simple"}
        free, refused, invented = (
            why_not_allowed(Dependency("python", name), repo, base, settings, environ)
            for name in ("free", "refused", "invented")
        )
    assert free is None
    assert "licensed under ISC" in refused
    assert "does not exist" in invented


def test_an_expectation_that_the_proof_accepted_does_not_block_again(project):
    tests = "def test_old():\n    assert f(1) == 5\n\n\ndef test_older():\n    assert g(2) == 7\n"
    base, head = project.commit({"test_a.py": tests}), project.commit({"test_a.py": "\n"})
    changed = ChangedExpectation(test="test_a.py::test_old", file="test_a.py")
    proof = Proof(proven=True, kind="bug", base=base, tree=head, changed_expectations=[changed])

    with open_repository(project.root) as repo:
        findings = run_gates(repo, base, head, load_settings(b""), only=["tamper"], proof=proof)

    assert [(one.rule, one.line, one.blocking) for one in findings] == [
        ("test-removed", 5, True),
        ("expectation-changed", 1, False),
    ]


@pytest.mark.parametrize(
    ("test", "titles", "is_same"),
    [
        ("a.py::TestCart::test_sum[1-2]", ("TestCart", "test_sum"), True),
        ("a.py::TestBill::test_sum", ("TestCart", "test_sum"), False),
        ("a.py::test_sum_twice", ("test_sum",), False),
        ("a.test.js::cart adds 2 items", ("cart", "adds %i items"), True),
        ("a.test.js::cart adds twice", ("cart", "adds"), False),
        ("example.test/cart::TestSum/empty", ("TestSum",), True),
        ("shop.CartTest::sums()", ("CartTest", "sums"), True),
    ],
)
def test_a_runners_id_is_matched_with_the_titles_in_the_source(test, titles, is_same):
    assert AcceptedTest(test).is_same("a", titles) == is_same
