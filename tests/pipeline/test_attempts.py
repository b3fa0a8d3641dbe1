from agent.domain.proof import Counts, Proof
from agent.pipeline.attempts import after_run, is_worse, must_roll_back
from agent.pipeline.checkpoint import CoderState
from agent.pipeline.verdict import Candidate, Verdict
from agent.tools.observation import Observation, ObservedFailure


def seen(tree, passed="", failed="", **more):
    failures = {test: ObservedFailure(error="boom", file=f"test_{test}.py", **more) for test in failed}
    return Observation(tree=tree, passed=list(passed), failed=failures)


BEST = seen("best", passed="ab", failed="c")


def test_breaking_more_than_is_mended_is_worse():
    assert is_worse(seen("new", passed="c", failed="ab"), BEST, [])
    assert not is_worse(seen("new", passed="bc", failed="a"), BEST, [])


def test_source_that_no_longer_loads_is_worse():
    assert is_worse(seen("new", failed="z", failed_to_load=True), BEST, [])


def test_a_test_that_was_added_or_tightened_is_no_yardstick():
    assert not is_worse(seen("new", passed="ab", failed="cd"), BEST, [])
    assert not is_worse(seen("new", passed="b", failed="ac"), BEST, ["test_a.py"])


def test_it_takes_two_worse_runs_in_a_row_to_roll_back():
    state = after_run(CoderState(tree="t", best=BEST), seen("half done", failed="ab"), [])
    assert not must_roll_back(state)
    assert must_roll_back(after_run(state, seen("still broken", failed="ab"), []))
    assert after_run(state, seen("done", passed="abc"), []).worse_runs == 0


def test_a_narrow_run_does_not_forget_what_passed_before():
    state = after_run(CoderState(tree="t", best=BEST), seen("next", passed="c"), [])
    assert state.best.passed == ["a", "b", "c"]


def test_a_refused_candidate_is_weighed_by_its_tests():
    def refused(**counts):
        proof = Proof(proven=False, kind="bug", base="b", tree="new", counts=Counts(**counts))
        return Verdict(Candidate("new", None), proof, [])

    assert refused(passed=3).beats(BEST)
    assert not refused(passed=1, failed=2).beats(BEST)
    assert refused().beats(BEST)
    assert not refused().beats(seen("green", passed="abc"))
