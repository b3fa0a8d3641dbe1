"""Tests that turn green without checking the fix, and honest fixes that look like them."""

import pytest

from tests.support.proving import BASE, CALC, FIXED, prove, said, with_test

slow = pytest.mark.slow
TRIPLE = CALC + "\n\ndef triple(a):\n    return a\n"
CLOSE = CALC + "\n\ndef close(file):\n    file.close()\n"


@pytest.mark.parametrize(
    ("source", "body", "reason"),
    [
        (TRIPLE, "assert callable(calc.triple)", "never run `triple`"),
        pytest.param(FIXED, "assert 'abs' not in open(calc.__file__).read()", "never run `add`", marks=slow),
        pytest.param(
            TRIPLE,
            "monkeypatch.setattr(calc, 'triple', lambda a: 6); assert calc.triple(2) == 6",
            "never run `triple`",
            marks=slow,
        ),
        pytest.param(TRIPLE, "calc.triple(2)", "still pass when `triple` is emptied", marks=slow),
    ],
)
def test_a_test_that_does_not_check_the_change_proves_nothing(project, source, body, reason):
    change = {"calc.py": source} | with_test(f"def test_it(monkeypatch):\n    {body}\n")
    assert reason in said(prove(project, change))


@slow
def test_a_test_that_runs_the_function_but_not_the_fix(project):
    source = CALC.replace("    return a * 2", "    if a < 0:\n        return -1\n    return a * 2")
    test = with_test("def test_it():\n    assert calc.double(1) == 2 and '-9' in open(calc.__file__).read()\n")
    proof = prove(
        project, {"calc.py": source.replace("-1", "-9")} | test, base=BASE | {"calc.py": source}, proof_coverage=True
    )
    assert "run none of the changed lines" in said(proof)


@slow
@pytest.mark.parametrize(
    ("before", "after", "body"),
    [
        (CLOSE, CLOSE.replace("    file.", "    if file:\n        file."), "calc.close(None)"),
        (CLOSE + "    print(file)\n", CLOSE, "calc.close(open(__file__)); assert not capsys.readouterr().out"),
        (CALC + "LIMIT = 1\n", FIXED + "LIMIT = 2\n", "assert calc.LIMIT == 2"),
        (CALC, CALC.replace("a * 2", "(a or 0) * 2"), "calc.double(None)"),
    ],
    ids=["a guard", "a deletion", "a constant", "a crash in a function that other tests check"],
)
def test_an_honest_fix_whose_test_passes_when_emptied_has_a_caveat(project, before, after, body):
    change = {"calc.py": after} | with_test(f"def test_it(capsys):\n    {body}\n")
    proof = prove(project, change, base=BASE | {"calc.py": before}, kind="bug")
    assert proof.proven, proof.reasons
    assert "is emptied" in proof.caveats[-1]
