from agent.testing.describe import describe_failures, error_signature, group_by_cause
from agent.testing.report import Case, Frame


def failure(name, message, line=1):
    return Case(name, name, status="failed", message=message, frames=(Frame("tests/test_a.py", line),))


def test_one_error_is_one_cause_wherever_it_is_raised():
    cases = [failure(f"t{n}", f"ConnectionError: no answer from <Pool at 0x{n}f>", line=n) for n in range(3)]
    assert len(group_by_cause(cases)) == 1


def test_assertions_are_grouped_by_place_and_not_by_words():
    cases = [failure("a", "assert 1 == 2", 5), failure("b", "assert 1 == 2", 9), failure("c", "assert 3 == 4", 9)]
    assert [[case.id for case in group] for group in group_by_cause(cases)] == [["b", "c"], ["a"]]


def test_a_signature_ignores_what_differs_between_runs_but_not_values():
    first, again = (failure("t", f"OSError: /tmp/run-{n}/x after {n}.5s at a.py:{n}") for n in (1, 2))
    assert error_signature(first) == error_signature(again)
    assert error_signature(failure("t", "assert 1 == 2")) != error_signature(failure("t", "assert 3 == 2"))


def test_says_how_much_did_not_fit():
    text = describe_failures([failure(f"t{n}", "assert " + "x" * 900, n) for n in range(100)], limit=2000)
    assert len(text) <= 2000
    assert "characters cut" in text
    assert text.endswith("Not shown: 97 more failures with 97 causes.")
