import itertools

from agent.domain.diagnosis import Kind
from agent.testing.report import Case
from agent.triage.suspect import RUNS, FailureUnderTest


def is_called_flaky(coin):
    suspect = FailureUnderTest(Case("coin"))
    while suspect.runs_wanted() and not suspect.is_flaky(shuffled=False):
        suspect.alone.append(next(coin))
    return suspect.is_flaky(shuffled=False)


def test_of_all_the_ways_a_coin_can_fall_under_one_in_a_hundred_is_misjudged():
    verdicts = [is_called_flaky(iter(falls)) for falls in itertools.product([True, False], repeat=RUNS + 2)]
    assert 0 < verdicts.count(False) / len(verdicts) < 0.01


def test_mixed_outcomes_in_a_shuffled_suite_may_be_the_orders_doing():
    suspect = FailureUnderTest(Case("victim"), alone=[False], among=[True, False, True])
    assert (suspect.is_flaky(shuffled=True), suspect.is_flaky(shuffled=False)) == (False, True)
    assert suspect.runs_wanted() == RUNS - 1
    suspect.conclude_flaky()
    failure = suspect.failure()
    assert (failure.kind, failure.failed_runs, failure.runs) == (Kind.FLAKY, 2, 4)
