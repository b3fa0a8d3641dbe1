"""All that a mode works with, built once from the step's environment."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property

from agent.action import paths
from agent.action.inputs import Inputs
from agent.action.runner import ActionsRunner
from agent.config.settings import Settings
from agent.domain.result import Outcome
from agent.domain.task import Task
from agent.errors import BadInput, BadSettings, DarnerError
from agent.hosts.github.client import GitHub, connect_github
from agent.journal.folder import ResultFolder
from agent.publish.marker import Marker, own_comments
from agent.publish.render import render
from agent.publish.status import RunLink
from agent.triggers.ci_wait import wait_for_ci
from agent.triggers.dispatch import find_task
from agent.triggers.event import Declined, Event, Ignored, TriggerContext, read_event
from agent.wiring.settings import settings_at
from agent.workspace.repository import Repository, open_repository


@dataclass(frozen=True)
class ActionJob:
    environ: Mapping[str, str]
    inputs: Inputs
    event: Event
    run: RunLink
    runner: ActionsRunner
    github: GitHub
    repo: Repository
    folder: ResultFolder
    default_branch: str
    # The default branch's commit, which settings and AGENTS.md are read from.
    trusted: str

    def settings(self) -> Settings:
        """Give the default branch's settings, with the step's inputs on top. A mistake in them raises."""
        return self._settings

    @cached_property
    def _settings(self) -> Settings:
        return settings_at(self.repo, self.trusted, self.inputs.overrides)

    def task(self) -> Task:
        """Find the event's task. Raises `Ignored` if it asks for nothing, or its sender may not ask."""
        try:
            return self._task(self.settings())
        except BadSettings as mistake:
            # The mistake will end the run. With a task, it can be reported where the person is waiting.
            try:
                return self._task(Settings())
            except Ignored:
                raise mistake from None

    def decline(self, declined: Declined) -> None:
        """Say why no run starts, once for a workflow run. A job that may not write leaves it to the next."""
        marker = Marker(run=self.run.id, outcome=Outcome.SKIPPED)
        with suppress(DarnerError):
            earlier = own_comments(self.github, self.github.issues.comments(declined.number))
            if self.settings().rollout != "shadow" and all(each.marker.run != self.run.id for each in earlier):
                text = render("notice", outcome=marker.outcome, text=declined)
                self.github.issues.add_comment(declined.number, marker.heading(text))

    def trigger_context(self, settings: Settings) -> TriggerContext:
        own = self.inputs.own
        return TriggerContext(
            self.event,
            own.task,
            self.github,
            self.repo,
            settings,
            self.default_branch,
            self.environ,
            own.issue,
            own.pull_request,
        )

    def _task(self, settings: Settings) -> Task:
        return find_task(self.trigger_context(settings)).model_copy(update={"trusted": self.trusted})


@contextmanager
def open_job(
    environ: Mapping[str, str], inputs: Inputs, runner: ActionsRunner, folder: ResultFolder
) -> Iterator[ActionJob]:
    event = read_event(environ)
    github = connect_github(environ)
    event = wait_for_ci(event, github)
    checkout = paths.checkout(environ)
    default_branch = github.git.default_branch()
    head = github.git.head(default_branch)
    if head is None:
        raise BadInput(f"The default branch, {default_branch}, has no commits that the token may read.")
    run_id = environ.get("GITHUB_RUN_ID")
    # The jobs of one push work on a pull request each, and the daily cap must tell them apart.
    leg = f".{inputs.own.pull_request}" if event.name == "push" and inputs.own.pull_request else ""
    run = RunLink(run_id + leg, f"{github.url}/actions/runs/{run_id}") if run_id else RunLink()
    with open_repository(checkout, remote_url=f"{github.url}.git", token=github.connection.token) as repo:
        yield ActionJob(environ, inputs, event, run, runner, github, repo, folder, default_branch, repo.resolve(head))
