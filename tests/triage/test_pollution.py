from hypothesis import given
from hypothesis import strategies as st

from agent.testing.report import Case
from agent.triage.order import find_polluter, likely_polluters

TESTS = [Case(str(number), file=f"file{number // 8}") for number in range(64)]


@given(st.sets(st.sampled_from(TESTS[:40]), min_size=1, max_size=2))
def test_the_last_of_the_tests_that_it_takes_is_found_in_few_runs(needed):
    runs = []
    found = find_polluter(likely_polluters(TESTS[40], TESTS), lambda tests: not runs.append(1) and needed <= set(tests))
    assert needed <= set(found)
    assert found[-1] == max(needed, key=TESTS.index)
    assert len(runs) <= 8 * len(needed)


def test_a_later_test_can_pollute_as_its_file_is_imported():
    assert find_polluter(likely_polluters(TESTS[3], TESTS), lambda tests: TESTS[50] in tests) == [TESTS[50]]
    assert find_polluter(likely_polluters(TESTS[3], TESTS), lambda tests: False) is None
