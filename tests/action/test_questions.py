"""The coder's question pauses the run, and the answer resumes it with the work kept."""

import pytest

from tests.support.github import events
from tests.support.github.workflow import Job
from tests.support.messages import KEY, MessagesServer
from tests.support.scripts import Dial, role_of


@pytest.mark.slow
def test_on_an_issue_a_fresh_runner_takes_up_the_plan_and_the_work(server, hub, project, tmp_path):
    def play(event, run_id, coder):
        with MessagesServer(Dial.script(coder=[coder])) as model:
            job = Job(server, tmp_path, event, run_id=run_id)
            step = job.run({"ANTHROPIC_BASE_URL": model.url}, anthropic_api_key=KEY)
        return step.outputs["outcome"], {role_of(asked): asked.first for asked in model.requests}

    project.commit(Dial.FILES)
    server.push(project)
    issue = hub.open_issue(*Dial.ISSUE.split("\n\n"))
    assert play(events.issue_labeled(hub, issue), 1, Dial.ASK)[0] == "needs_answers"
    hub.commit_to("main", {"README.md": "The branch has moved on.\n"}, "Add a README")
    outcome, asked = play(events.issue_commented(hub, issue, "It is c."), 2, Dial.ANSWERED)
    assert (outcome, "planner" in asked) == ("proven", False)
    assert all(words in asked["coder"] for words in ("This is issue #1", "Is it c or y?", "It is c.", "+aby"))
