"""Results as the pipeline leaves them, for tests of what comes after it."""

from agent.domain.plan import Plan
from agent.domain.proof import Proof, RedToGreen
from agent.domain.result import Description, Outcome, Result
from agent.domain.review import Review, ReviewItem
from agent.domain.task import Task
from agent.publish.marker import Marker
from agent.safety.redaction import Redactor
from tests.support.github.hub import ACTIONS_BOT

FIX = {"shop.py": b"def total(prices):\n    return sum(prices)\n"}
TEST = "tests/test_shop.py::test_first_price_counts"


def task_at(commit="a" * 40, **changes):
    fields = {"key": "issue-1", "origin": "issue", "title": "The total is too low", "number": 1, "target": "main"}
    return Task(**fields | {"start": commit, "base": commit} | changes)


def proven_result(task=None, tree="b" * 40, **changes):
    task = task or task_at()
    fields = {
        "outcome": Outcome.PROVEN,
        "tree": tree,
        "plan": Plan(
            understanding="The first price is left out.",
            kind="bug",
            files=[],
            approach="Sum them all.",
            risks=["Callers may add the first price themselves."],
            steps=["Write a test", "Drop the slice"],
            verification="A cart of two items.",
        ),
        "description": Description(title="Count the first price", cause="A slice skips it.", change="Drop the slice."),
        "proof": Proof(
            proven=True,
            kind="bug",
            base=task.base,
            tree=tree,
            fail_to_pass=[TEST],
            red_to_green=[RedToGreen(test=TEST, message="assert 2 == 3")],
            command=f"darner prove --base {task.base} --kind bug",
        ),
        "review": Review(model="reviewer-1", checklist=[ReviewItem(name="is_tested", holds=True)], summary="It fits."),
        "cost_usd": 0.42,
        "turns": 7,
        "seconds": 95,
    }
    return Result(task=task, **fields | changes)


def save_proven(folder, repo, files=FIX, *, tree=None, task=None, **changes):
    """Saves a proven change of those files, or to that tree."""
    task = task or task_at(repo.resolve("HEAD"))
    tree = tree or repo.with_files(repo.tree_of(task.start), files)
    result = proven_result(task, tree, **changes)
    folder.save(result, repo.patch(task.start, tree))
    return result


def reported(hub, outcome, task=None, *, run="earlier", author=ACTIONS_BOT, **changes):
    """The comment that a run with that outcome leaves."""
    result = proven_result(task, outcome=outcome, **changes)
    marker = Marker.of(result, run, Redactor(), pushed=False, with_text=True)
    return hub.comment(result.task.number, marker.heading(f"It ended as {outcome}."), author=author)
