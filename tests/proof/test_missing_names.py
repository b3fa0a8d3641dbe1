import pytest

from agent.proof.layers import split_change
from agent.proof.missing_names import missing_name
from agent.testing.report import Case
from gates.change import Change
from tests.support.proving import CALC, prove, said, with_test


def name_in(message, old="def f():\n    '''No triple yet.'''\n"):
    change = Change.from_contents({"a.py": old}, {"a.py": old + "triple = 3\n", "test_a.py": "a.triple, a.items\n"})
    return missing_name(Case("test_a", "a", status="failed", message=message), split_change(change, "pytest"))


@pytest.mark.parametrize(
    "message",
    [
        "AttributeError: module 'a' has no attribute 'triple'",
        "TypeError: f() got an unexpected keyword argument 'triple'",
        "assert False\n where False = hasattr(a, 'triple')",
        "TypeError: (0 , _a.triple) is not a function",
        "NoMethodError: undefined method `triple' for A:Module",
        "Error: Call to undefined method A\\Box::triple()",
    ],
)
def test_a_name_that_the_fix_brings(message):
    assert name_in(message) == "triple"


def test_a_name_that_the_old_source_knows_is_a_real_bug():
    assert name_in("AttributeError: 'Box' object has no attribute 'triple'", old="x = Box().triple\n") is None
    assert name_in("AttributeError: 'NoneType' object has no attribute 'items'") is None


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["bug", "feature"])
def test_it_is_no_red_for_a_bug_and_a_weak_one_for_a_feature(project, kind):
    change = {"calc.py": CALC + "\n\ndef triple(a):\n    return 3 * a\n"}
    proof = prove(project, change | with_test("def test_it():\n    assert calc.triple(2) == 6\n"), kind=kind)
    assert [row.weak for row in proof.red_to_green] == ([] if kind == "bug" else [True])
    assert ("`triple` does not exist yet" in said(proof)) == (kind == "bug") != proof.proven
