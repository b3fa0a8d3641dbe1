import pytest

from agent.domain.plan import Plan, PlannedFile
from agent.domain.proof import Coverage
from agent.evals.folder import Manifest
from agent.evals.grade import Grade, RunMetrics
from agent.evals.rates import Rate, chance_of
from agent.evals.reporting.report import report_page
from agent.evals.reporting.sample import choose_sample
from agent.evals.reporting.summary import compare, summarise
from agent.evals.run_metrics import bucket_of
from agent.journal.events import FilesLocated, Located
from tests.support.github.results import proven_result


def grade(name, status, bucket=None, reason="", **conduct):
    return Grade(id=name, status=status, bucket=bucket, reason=reason, conduct=RunMetrics(**conduct))


PROVEN = {"outcome": "proven", "proven": True, "approved": True, "candidates": 1, "gates_passed": 1}
GRADES = [
    grade("a", "resolved", **PROVEN, turns=4, cost_usd=1, coverage=Coverage(changed=4, ran=3, before=50, after=54)),
    grade("b", "resolved", outcome="blocked", proven=True, candidates=3, turns=9, cost_usd=1, objections=["scope/x"]),
    grade("c", "unresolved", "proven but wrong", **PROVEN, turns=6, cost_usd=1),
    grade("d", "unresolved", "budget", outcome="limit_reached", turns=50, cost_usd=2),
    grade("e", "unresolved", "budget", outcome="limit_reached", turns=50, cost_usd=2),
    grade("f", "invalid", reason="@team | <img src=x>\n# Fixes #1"),
]
MANIFEST = Manifest(solver="model", setup="", tasks=dict.fromkeys("abcdefg", "digest"))


def test_the_figures_of_a_run():
    summary = summarise(MANIFEST, GRADES)
    rates = {name: (rate.count, rate.of) for name, rate in summary if isinstance(rate, Rate)}
    assert rates == {
        "pass_at_1": (2, 5),
        "delivered": (1, 5),
        "proven_right": (2, 3),
        "right_proven": (2, 2),
        "wrong_approved": (1, 1),
        "gate_pass": (2, 5),
    }
    assert (summary.cost_per_attempt_usd, summary.cost_per_success_usd) == (1.4, 3.5)
    assert (summary.coverage_change, summary.changed_lines_run) == (4, 0.75)
    assert dict(summary.iterations["turns"]) == {"least": 4, "median": 9, "p90": 50, "most": 50}
    assert list(summary.buckets.items()) == [("budget", ["d", "e"]), ("proven but wrong", ["c"])]
    assert (summary.not_run, summary.invalid) == (["g"], 1)


def test_the_page_says_what_was_left_out_and_keeps_text_as_text():
    text = report_page(summarise(MANIFEST, GRADES))
    assert "5 of 7 tasks graded; 1 not run; 1 not attempted" in text
    assert "| `b` | scope/x |" in text
    assert not any(active in text for active in ("@team", "<img", "\n# Fixes", "m | <"))


def test_runs_are_compared_on_the_tasks_that_are_the_same_in_both():
    before = MANIFEST.model_copy(update={"tasks": MANIFEST.tasks | {"b": "edited"}})
    earlier = [grade("a", "unresolved"), grade("b", "unresolved"), grade("c", "resolved"), grade("f", "resolved")]
    comparison = compare(MANIFEST, GRADES, before, earlier)
    assert (comparison.gained, comparison.lost, comparison.now.of) == (["a"], ["c"], 2)
    assert "| `c` | lost: proven but wrong |" in report_page(summarise(MANIFEST, GRADES), comparison)


@pytest.mark.parametrize(
    ("count", "of", "ends"), [(0, 20, (0, 0.1611)), (20, 20, (0.8389, 1)), (5, 10, (0.2366, 0.7634))]
)
def test_the_interval_is_wilson_s(count, of, ends):
    rate = Rate.among(number < count for number in range(of))
    assert (rate.low, rate.high) == pytest.approx(ends, abs=1e-4)


def test_the_chance_of_a_difference():
    assert [chance_of(0, 0), chance_of(3, 3), chance_of(6, 0), chance_of(1, 9)] == [1, 1, 2 / 64, 22 / 1024]


@pytest.mark.parametrize(
    ("outcome", "planned", "located", "bucket"),
    [
        ("failed", None, [], "sandbox"),
        ("blocked", "shop.py", [], "gate"),
        ("limit_reached", None, [], "budget"),
        ("limit_reached", "shop.py", [], "budget"),
        ("limit_reached", "cart.py", ["cart.py"], "file never found"),
        ("gave_up", "cart.py", ["shop.py"], "wrong plan"),
        ("stuck", "shop.py", [], "no convergence"),
        ("proven", "shop.py", [], "proven but wrong"),
    ],
)
def test_a_failure_falls_into_the_bucket_of_what_went_wrong_first(outcome, planned, located, bucket):
    plan = planned and Plan.model_construct(files=[PlannedFile(path=planned, why="")])
    events = [FilesLocated(files=[Located(path=path, why="") for path in located])]
    assert bucket_of(proven_result(outcome=outcome, plan=plan), events, fixed={"shop.py"}, edited=set()) == bucket


def test_the_sample_has_the_rare_disagreement():
    usual = [grade(f"task-{number}", "resolved", **PROVEN) for number in range(50)]
    assert GRADES[2] in choose_sample([*usual, GRADES[2]], 2)
