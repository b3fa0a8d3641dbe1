from agent.proof.evidence import Difference, Luck, Side, TreeRun
from agent.proof.luck import settle
from agent.testing.report import Case

FIXED = Difference("t", Side.CANDIDATE, Side.BASE)
BROKEN = Difference("t", Side.BASE, Side.CANDIDATE)


class Runner:
    def __init__(self, passes, rounds=100):
        self.passes, self.rounds, self.asked = passes, rounds, []

    def __call__(self, tests, alone):
        if len(self.asked) == self.rounds:
            return None
        self.asked.append(alone)
        return {
            side: TreeRun({"t": Case("t", status="passed" if self.passes(side, alone) else "failed")}) for side in tests
        }


def test_steady_difference_is_repeated_alone():
    runner = Runner(lambda side, alone: side is Side.CANDIDATE)
    assert settle([FIXED], runner, 5) == Luck()
    assert runner.asked == [True] * 4


def test_repeats_stop_once_results_are_mixed():
    runner = Runner(lambda side, alone: True)
    assert settle([BROKEN], runner, 5).flaky == {BROKEN}
    assert runner.asked == [True, False]


def test_difference_that_needs_the_other_tests_holds():
    runner = Runner(lambda side, alone: alone or side is Side.BASE)
    assert settle([BROKEN], runner, 3) == Luck()
    assert runner.asked == [True, False, False, False]


def test_difference_is_unsettled_when_time_runs_out():
    assert settle([FIXED], Runner(lambda side, alone: side is Side.CANDIDATE, rounds=2), 5).unsettled == {FIXED}


def test_run_that_breaks_down_does_not_make_a_regression_flaky():
    assert settle([BROKEN], lambda tests, alone: dict.fromkeys(tests, TreeRun(problem="No report.")), 5).flaky == set()


def chance_of_holding(tosses=()):
    """Exact: every way in which the coin can fall is followed to its end."""
    left = list(tosses)
    try:
        luck = settle([FIXED], Runner(lambda *_: left.pop(0)), 5)
    except IndexError:
        return (chance_of_holding((*tosses, True)) + chance_of_holding((*tosses, False))) / 2
    return 0 if luck.flaky else 1


def test_coin_gets_through_about_once_in_800():
    first_runs_were_lucky = 1 / 4
    assert round(1 / (first_runs_were_lucky * chance_of_holding())) == 820
