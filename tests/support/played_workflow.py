"""Plays a two-job workflow of Darner's for one event, by its own conditions, permissions, checkout and inputs."""

import itertools
import subprocess
from dataclasses import dataclass, field
from fnmatch import fnmatch

from agent.ci.workflow.expressions import evaluate, render
from agent.config.yamlfile import plain, read_yaml
from tests.support.github.workflow import Job
from tests.support.messages import KEY, MessagesServer
from tests.support.scripts import by_role, role_of


@dataclass
class Played:
    route: object = None
    # The second job's step for each leg of its matrix, the commit that it checked out, and each role's briefing.
    steps: list = field(default_factory=list)
    installed_from: str | None = None
    asked: dict = field(default_factory=dict)

    @property
    def outcomes(self):
        return [step.outputs["outcome"] for step in self.steps]

    @property
    def log(self):
        return "\n".join(step.log for step in [self.route, *self.steps] if step)


class PlayedWorkflow:
    def __init__(self, server, folder, text):
        self._server, self._folder = server, folder
        self._workflow = plain(read_yaml(text, "darner.yml"))
        self._runs = itertools.count(1)

    def __call__(self, event, script=None, *, run_id=None):
        name, payload = event
        route, darner = self._workflow["jobs"].values()
        contexts = {"github": {"event_name": name, "event": payload}, "secrets": {"ANTHROPIC_API_KEY": KEY}}
        played, run_id = Played(), run_id or next(self._runs)
        if not (self._starts_on(name, payload) and evaluate(route["if"].strip(), contexts)):
            return played
        played.route = self._run(route, event, run_id, contexts, None, {})
        contexts["needs"] = {"route": {"outputs": played.route.outputs}}
        if not played.route.outputs["ref"]:
            return played
        played.installed_from = render(darner["steps"][0]["with"]["ref"], contexts).text
        with MessagesServer(script or by_role()) as model:
            for number in evaluate(darner["strategy"]["matrix"]["number"].strip("${} "), contexts):
                leg, env = contexts | {"matrix": {"number": number}}, {"ANTHROPIC_BASE_URL": model.url}
                played.steps.append(self._run(darner, event, run_id, leg, played.installed_from, env))
        played.asked = {role_of(asked): asked.first for asked in model.requests}
        return played

    def _starts_on(self, name, payload):
        filters = self._workflow["on"].get(name, False)
        if filters is False:
            return False
        run = payload.get("workflow_run", {})
        branch = run.get("head_branch") or payload.get("ref", "").removeprefix("refs/heads/")
        given = {"types": payload.get("action"), "workflows": run.get("name"), "branches": branch}
        filters = {key: allowed for key, allowed in (filters or {}).items() if key != "inputs"}
        return all(any(fnmatch(given[key], each) for each in allowed) for key, allowed in filters.items())

    def _run(self, job, event, run_id, contexts, commit, env):
        runner = Job(self._server, self._folder, event, permissions=job["permissions"], run_id=run_id)
        runner.variables["GITHUB_WORKFLOW_REF"] = "acme/shop/.github/workflows/darner.yml@refs/heads/main"
        if event[0] == "push":
            runner.variables |= {"GITHUB_REF": event[1]["ref"], "GITHUB_SHA": event[1]["after"]}
        if commit:
            git = ["git", "-C", runner.workspace]
            subprocess.run([*git, "fetch", "-q", "--depth=1", f"file://{self._server.hub.git_dir}", commit], check=True)
            subprocess.run([*git, "checkout", "-q", "--detach", commit], check=True)
        (step,) = [step for step in job["steps"] if "/darner@" in step.get("uses", "")]
        return runner.run(env, **{name: render(str(value), contexts).text for name, value in step["with"].items()})
