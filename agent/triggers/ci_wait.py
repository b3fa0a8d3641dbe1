"""Waits for CI that Darner started with the job's token, since GitHub sends no `workflow_run` event for such a run."""

import re
from time import sleep

from agent.errors import BadInput
from agent.hosts.github.actions import Actions, WorkflowRun
from agent.hosts.github.client import GitHub
from agent.publish.conventions.ci import WAIT_INPUT
from agent.triggers.ci_ended import CI_EVENTS
from agent.triggers.event import Event, Ignored

# An hour, in 70 requests.
_PAUSES = (30,) * 20 + (60,) * 50
# GitHub lists a dispatched run within seconds.
_LOOKS_FOR_A_START = 4


def wait_for_ci(event: Event, github: GitHub) -> Event:
    """Turn a dispatch that names a commit into the event that ends its CI: the next red run's, if any."""
    awaited = event.name == "workflow_dispatch" and (event.payload.get("inputs") or {}).get(WAIT_INPUT)
    if not awaited:
        return event
    if not (named := re.fullmatch(r"([0-9a-f]{40,64})(?::([0-9]{1,20}))?", str(awaited))):
        raise BadInput(f"The input `{WAIT_INPUT}` must be a full commit id. Leave it empty to check the set-up.")
    commit, first_run = named[1], int(named[2] or 0)
    for look, pause in enumerate((*_PAUSES, 0)):
        runs = _started_runs(github, commit)
        if runs and all(run.conclusion for run in runs):
            ended = next((run for run in runs if run.failed and run.id >= first_run), runs[-1])
            payload = {"action": "completed", "workflow_run": ended.model_dump(mode="json")}
            return Event("workflow_run", {**event.payload, **payload})
        if not runs and look >= _LOOKS_FOR_A_START:
            raise Ignored(f"No CI has started on {commit[:12]}.")
        sleep(pause)
    raise Ignored(f"CI on {commit[:12]} has not ended within an hour. Re-run this job to wait for longer.")


def _started_runs(github: GitHub, commit: str) -> list[WorkflowRun]:
    """List each workflow's newest run on the commit, oldest first, leaving out those that wait for approval."""
    runs = sorted(Actions(github).runs_of_commit(commit), key=lambda run: run.id)
    started = (run for run in runs if run.event in CI_EVENTS and run.conclusion != "action_required")
    return sorted({run.path: run for run in started}.values(), key=lambda run: run.id)
