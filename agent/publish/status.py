"""The one comment that a run keeps up to date on its issue."""

import math
import threading
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from agent.domain.plan import Plan
from agent.domain.result import Outcome, Result
from agent.domain.task import Task
from agent.errors import DarnerError, ServiceFailed
from agent.hosts.github.client import GitHub
from agent.hosts.github.errors import NotFound
from agent.journal.events import Entry, Event, ModelCalled, ModelFailed, PlanMade, Stage, StageStarted, is_turn
from agent.publish.marker import Marker, own_comments
from agent.publish.render import render

# Updates grow rarer, so that a half-hour run makes about 20 of them.
_SECONDS_BETWEEN_UPDATES = 20
_SLOWING = 1.2
_MOST_SLOWED = 6
# The runner kills a cancelled job after ten seconds.
_HURRIED_TIMEOUT = 2


@dataclass(frozen=True)
class RunProgress:
    """How far a run has got, folded from its journal."""

    # In the order in which they were first reached.
    stages: tuple[Stage, ...] = ("prepare",)
    stage: Stage = "prepare"
    plan: Plan | None = None
    turns: int = 0
    cost_usd: float = 0.0

    def after(self, event: Event) -> "RunProgress":
        match event:
            case StageStarted(stage=stage):
                return replace(self, stage=stage, stages=tuple(dict.fromkeys((*self.stages, stage))))
            case PlanMade(plan=plan):
                return replace(self, plan=plan)
            case ModelCalled() | ModelFailed():
                return replace(self, turns=self.turns + is_turn(event), cost_usd=self.cost_usd + event.cost_usd)
        return self


@dataclass(frozen=True)
class RunLink:
    """A run's id and page. All jobs and attempts of one workflow run share them, and so a comment."""

    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    url: str | None = None


def update_pauses(pause: float) -> Iterator[float]:
    longest = pause * _MOST_SLOWED
    while True:
        yield pause
        pause = min(pause * _SLOWING, longest)


class StatusComment:
    """Keeps the comment up to date. It does nothing for a task that has no issue, or that runs in the shadow."""

    def __init__(self, github: GitHub, task: Task, run: RunLink, *, pace: float = _SECONDS_BETWEEN_UPDATES) -> None:
        self.run = run
        self._github = github
        self._hurried = github.hurried(_HURRIED_TIMEOUT)
        self._number = None if task.rollout == "shadow" else task.number
        # Until its files are known, such a run must not show itself.
        self._may_be_shadow = "shadow" in task.path_rules.possible
        self._pace = pace
        self._asked_at = task.asked_at
        self._comment_id: int | None = None
        self._marker = Marker.running(task, run.id)
        self._progress = RunProgress()
        self._finished = threading.Event()
        self._updater = threading.Thread(target=self._keep_updating, name="status-comment", daemon=True)

    def start(self, reserved_usd: float, *, resumed: Result | None = None) -> None:
        """Post the comment. If that fails the run goes on, and `finish` tries again."""
        if self._number is None or self._may_be_shadow:
            return
        if resumed:
            self._progress = RunProgress(plan=resumed.plan, turns=resumed.turns, cost_usd=resumed.cost_usd)
        with suppress(ServiceFailed):
            self._take_over(self._github, self._number, self._progress.cost_usd)
            self._marker = self._marker.model_copy(update={"reserved_usd": reserved_usd})
            self._show(self._github, self._number, self._progress)
            self._updater.start()

    def listen(self, entry: Entry) -> None:
        """The journal's listener. It only takes note; another thread talks to GitHub."""
        self._progress = self._progress.after(entry.event)

    def finish(self, result: Result, text: str, *, hurry: bool = False) -> None:
        self._finished.set()
        if self._number is None or result.task.rollout == "shadow":
            return
        if self._updater.is_alive():
            # An update that is on its way must not land on top of the final text.
            self._updater.join(_HURRIED_TIMEOUT if hurry else None)
        github = self._hurried if hurry else self._github
        pushed = result.outcome.is_accepted and bool(result.pull_request)
        # An issue's text can be read again, and a pull request's body has its own copy.
        with_text = result.outcome is Outcome.PLANNED and result.task.origin not in ("issue", "review")
        marker = Marker.of(result, self.run.id, github.connection.redactor, pushed=pushed, with_text=with_text)
        earlier = self._take_over(github, self._number, marker.cost_usd) if self._comment_id is None else None
        if earlier and earlier.offer and result.outcome is Outcome.SKIPPED:
            return  # A re-run that had nothing to add must not withdraw the offer.
        marker = marker.model_copy(update={"earlier_usd": self._marker.earlier_usd})
        self._write(github, self._number, marker.heading(text))

    def _take_over(self, github: GitHub, number: int, cost_so_far: float) -> Marker | None:
        """Reuse the comment of an earlier job or attempt, keeping on the ledger what that one spent."""
        found = None
        for own in own_comments(github, github.issues.comments(number, since=self._asked_at)):
            if own.marker.run == self.run.id:
                self._comment_id, found = own.comment.id, own.marker
                still_counted = math.isclose(own.marker.cost_usd, cost_so_far)
                earlier = own.marker.earlier_usd + (0 if still_counted else own.marker.cost_usd)
                self._marker = self._marker.model_copy(update={"earlier_usd": earlier})
        return found

    def _keep_updating(self) -> None:
        shown = None
        for pause in update_pauses(self._pace):
            if not self._number or self._finished.wait(pause):
                return
            if (progress := self._progress) is not shown:
                with suppress(DarnerError):
                    self._show(self._hurried, self._number, progress)
                    shown = progress

    def _show(self, github: GitHub, number: int, progress: RunProgress) -> None:
        marker = self._marker.model_copy(update={"cost_usd": progress.cost_usd})
        self._write(github, number, marker.heading(render("progress", progress=progress, run_url=self.run.url)))

    def _write(self, github: GitHub, number: int, body: str) -> None:
        if self._comment_id is not None:
            try:
                return github.issues.edit_comment(number, self._comment_id, body)
            except NotFound:  # Someone deleted it.
                self._comment_id = None
        self._comment_id = github.issues.add_comment(number, body).id
        return None
