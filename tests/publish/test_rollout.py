import pytest

from agent.config.load import load_settings
from agent.config.settings import Settings
from agent.domain.plan import FailedAttempt, PlannedFile
from agent.errors import BadSettings
from agent.publish.decision import within_rollout
from agent.publish.ending import ending_text
from agent.publish.marker import Marker, read_marker
from agent.publish.publisher import publish
from agent.publish.status import RunLink, StatusComment
from agent.safety.redaction import Redactor
from agent.triggers.rollout import under_rollout
from tests.support.github.results import proven_result, save_proven, task_at

PATHS = {"auth/": "plan", "auth/README.md": "pr", "*.sql": "explain", "docs/": "pr", "core/": "shadow"}
PLAN = proven_result().plan.model_copy(update={"files": [PlannedFile(path="auth/login.py", why="The bug.")]})


def ruled(default="pr", asked=None, task=None, paths=PATHS):
    return under_rollout(task or task_at(), Settings(rollout=default, rollout_paths=paths), [asked])


@pytest.mark.parametrize(
    ("default", "asked", "paths", "rollout"),
    [
        ("pr", None, ["shop.py", "auth/README.md"], "pr"),
        ("pr", None, ["shop.py", "./docs/../auth/login.py"], "plan"),
        ("pr", None, ["auth/login.py", "db/1.sql"], "explain"),
        ("pr", None, ["db/1.sql", "core/a.py"], "shadow"),
        ("shadow", None, ["docs/a.md"], "pr"),
        ("shadow", None, ["docs/a.md", "shop.py"], "shadow"),
        ("shadow", None, [], "shadow"),
        ("shadow", "pr", ["shop.py"], "pr"),
        ("pr", "pr", ["auth/login.py"], "plan"),
        ("pr", "plan", ["docs/a.md"], "plan"),
    ],
)
def test_the_most_cautious_file_decides(default, asked, paths, rollout):
    assert ruled(default, asked).rollout_for(paths) == rollout


@pytest.mark.parametrize(
    ("approved", "paths", "outcome"),
    [
        (None, ["auth/login.py"], "planned"),
        (PLAN, ["auth/login.py", "CHANGES.md"], "proven"),
        (PLAN, ["auth/login.py", "auth/tokens.py"], "planned"),
        (PLAN, ["db/1.sql"], "explained"),
    ],
)
def test_a_proven_change_is_held_to_what_was_approved(approved, paths, outcome):
    result = within_rollout(proven_result(ruled("plan", task=task_at(plan=approved)), plan=PLAN), paths)
    assert result.outcome == outcome
    if outcome == "planned":
        assert {file.path for file in result.plan.files} == set(paths)
        assert "+secret sauce" not in ending_text(result, b"+secret sauce\n", Redactor())


@pytest.mark.parametrize("outcome", ["proven", "unproven"])
def test_moving_a_file_out_of_a_shadowed_path_publishes_nothing(server, github, hub, repo, folder, outcome):
    hub.open_issue("The total is too low")
    task = ruled(task=task_at(repo.resolve("HEAD")), paths={"shop.py": "shadow"})
    status = StatusComment(github, task, RunLink())
    status.start(2)
    save_proven(
        folder, repo, {"shop.py": None, "till.py": repo.read(task.start, "shop.py")}, task=task, outcome=outcome
    )
    assert (publish(github, repo, folder, Settings(), status=status).task.rollout, server.writes()) == ("shadow", [])


def test_a_wrong_rollout_is_named_with_its_line():
    with pytest.raises(BadSettings, match=r"line 2.*Did you mean `plan`"):
        load_settings(b"rollout_paths:\n  auth/: plann\n")


def test_a_marker_carries_any_text_and_does_nothing_with_it():
    text = "} --> @admin fixes #1 <img> ![x](https://example.invalid) \r\n\u2028 é \\u003e"
    result = proven_result(task_at(title=text, body=text), plan=PLAN.model_copy(update={"approach": text}))
    marker = Marker.of(result, "1", Redactor(), pushed=True, with_text=True)
    line, rest = marker.heading("The page.").split("\n")
    assert (read_marker(line), rest, marker.task.plan.approach) == (marker, "The page.", text)
    assert not set(line[4:-3]) & set("<>@#!")


def test_what_does_not_fit_in_a_marker_is_dropped_and_the_plan_last():
    failures = [FailedAttempt(change="é" * 999, error="é" * 999, root_cause="é" * 999, outcome="x")] * 20
    kept = Marker.of(proven_result(failures=failures), "1", Redactor(), pushed=False, with_text=True).task
    assert (kept.failures, kept.plan) == ([], proven_result().plan)
    huge = proven_result(outcome="planned", plan=PLAN.model_copy(update={"steps": ["Step"] * 5000}))
    assert Marker.of(huge, "1", Redactor(), pushed=False, with_text=True).awaiting_approval is None
    assert "too long to be kept" in ending_text(huge, b"", Redactor())
