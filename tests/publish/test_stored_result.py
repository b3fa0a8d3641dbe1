"""What `publish` works out for itself of a result that another job wrote."""

from agent.config.settings import Settings
from agent.domain.proof import ChangedExpectation
from agent.publish import decision
from agent.safety.redaction import Redactor
from tests.support.github.results import FIX, proven_result, task_at

PATH = "tests/test_shop.py"
TESTS = "def test_shop():\n    assert total([]) == {}\n\n\ndef test_two():\n    assert total([1, 2]) == {}\n"


def test_a_changed_test_is_shown_as_the_trees_have_it(hub, repo, monkeypatch):
    monkeypatch.setattr(decision, "run_gates", lambda *_, **__: [])
    task = task_at(repo.resolve(hub.commit_to("main", {PATH: TESTS.format(0, 2)})))
    tree = repo.with_files(repo.tree_of(task.start), FIX | {PATH: TESTS.format(0.0, 99).encode()})
    forged = ChangedExpectation(test=f"{PATH}::test_two[a::b]", file=PATH, old="== 2", new="== 3")
    result = proven_result(task, tree)
    result = result.model_copy(update={"proof": result.proof.model_copy(update={"changed_expectations": [forged]})})
    checked = decision.recheck_stored(result, repo.patch(task.start, tree), task, repo, Settings(), Redactor())
    [shown] = checked.proof.changed_expectations
    assert (shown.old, shown.new) == ("assert total([1, 2]) == 2", "assert total([1, 2]) == 99")
