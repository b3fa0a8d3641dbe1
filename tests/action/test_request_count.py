"""A token has 1,000 requests an hour for all of a repository's workflows, so a long run must use few."""

import threading
from itertools import accumulate, takewhile

import pytest

from agent.action import stopping
from agent.publish import status
from agent.publish.status import RunProgress, StatusComment
from tests.support.github import events
from tests.support.github.areas.uploads import attach
from tests.support.github.workflow import Job
from tests.support.messages import KEY, MessagesServer
from tests.support.scripts import FINISH, Dial

SECONDS = 30 * 60


@pytest.mark.slow
def test_half_an_hour_on_an_issue_with_500_comments_takes_under_150_requests(
    server, hub, project, tmp_path, monkeypatch
):
    """Each pause that fits into half an hour passes at once, and the progress has changed at every update."""
    over = []

    def without_waiting(pauses):
        done = threading.Event()
        over.append(done)
        yield from (0 for _ in takewhile(lambda elapsed: elapsed <= SECONDS, accumulate(pauses)))
        done.set()
        yield SECONDS

    looks, updates = stopping.look_pauses, status.update_pauses
    monkeypatch.setattr(stopping, "look_pauses", lambda: without_waiting(looks()))
    monkeypatch.setattr(status, "update_pauses", lambda pause: without_waiting(updates(pause)))
    monkeypatch.setattr(StatusComment, "_progress", property(lambda _: RunProgress(), lambda *_: None), raising=False)

    project.commit(Dial.FILES)
    server.push(project)
    title, body = Dial.ISSUE.split("\n\n")
    for number in range(3):
        hub.git("branch", f"earlier-{number}", "main")
        hub.commit_to(f"earlier-{number}", {f"{number}.txt": "The dial has three letters.\n"})
        hub.merge(hub.open_pull(f"earlier-{number}", title=title, body=f"Fixes #{hub.open_issue(title, body)}."))
    issue = hub.open_issue(title, f"{body} See #1, #2 and {attach(hub, b'It failed.', 'run.log')}.")
    for number in range(500):
        hub.comment(issue, f"Me too, {number}.")

    def coder(asked):
        assert [done.wait(60) for done in over] == [True, True]
        return FINISH if asked.turn else Dial.FIX

    with MessagesServer(Dial.script(coder=coder)) as model:
        job = Job(server, tmp_path, events.issue_labeled(hub, issue))
        step = job.run({"ANTHROPIC_BASE_URL": model.url}, anthropic_api_key=KEY, max_daily_cost_usd=50)
    assert step.outputs["outcome"] == "proven", step.log
    polls = [each for each in server.requests if each.path.endswith(f"/{issue}/comments") and "since" in each.query]
    print(f"{len(server.requests)} requests, of which {len(polls)} read new comments")
    assert len(polls) > 45
    assert len(server.requests) < 150
