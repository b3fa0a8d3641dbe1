from rich.console import Console

from agent.cli.proof_view import show_proof
from agent.domain.proof import ChangedExpectation, Counts, Coverage, Hunks, Lines, Proof, RedToGreen


def shown(**fields):
    console = Console(width=200)
    with console.capture() as capture:
        show_proof(console, Proof(kind="bug", base="b" * 40, tree="t" * 40, **fields))
    return capture.get()


def test_everything_that_a_proof_holds_is_shown():
    lines = Lines(path="a.py", first=3, last=4)
    text = shown(
        proven=True,
        red_to_green=[RedToGreen(test="test_new", message="assert 3 == 1\nmore")],
        changed_expectations=[ChangedExpectation(test="test_old", old="assert a == 1", new="assert a == 2")],
        counts=Counts(passed=1200, skipped=1),
        coverage=Coverage(changed=5, ran=3, missed=[lines], before=80, after=75),
        hunks=Hunks(total=3, tried=2, unneeded=[lines]),
        caveats=["State was shared."],
    )
    for part in (
        "✓ Proven",
        "without the fix, fails: assert 3 == 1",
        "- assert a == 1",
        "+ assert a == 2",
        "1,200 tests passed, 1 skipped",
        "3 of 5 changed lines, but not a.py:3-4. Coverage of the changed files: 80.0% → 75.0%.",
        "no test needs a.py:3-4. There was no time for the rest.",
        "State was shared.",
    ):
        assert part in text


def test_messages_from_tests_stay_text():
    text = shown(proven=False, reasons=["[red]test[/red] fails.\n\x1b[2J"])
    assert "[red]test[/red] fails." in text
    assert "\x1b" not in text
