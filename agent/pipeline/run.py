"""What every stage of one run works with."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from agent.config.settings import Settings
from agent.domain.result import Outcome
from agent.domain.task import Task
from agent.extensions.loaded import RunExtensions
from agent.journal.events import Notice, Stage, StageStarted
from agent.journal.log import Journal, Requests
from agent.llm.budget import Budget
from agent.llm.model import Model, Role
from agent.pipeline.checkpoint import Store
from agent.pipeline.verdict import StopRun, Verdict
from agent.proof.prover import Prover
from agent.tools.toolbox import Approve
from agent.tools.working_copy import RunServices, WorkingCopy
from agent.workspace.repository import Repository

MAIN = "coder"


@dataclass(frozen=True)
class TaskRun:
    """A task, and the means to work on it. A stage that needs another task or other suites derives one with `using`."""

    task: Task
    services: RunServices
    model: Model
    budget: Budget
    # All that the run has found and made so far.
    store: Store
    # Closes the working copies when the run ends.
    resources: ExitStack
    context_window: Callable[[Role], int]
    approve: Approve | None = None
    recorded: Requests = field(default_factory=Requests)
    environ: Mapping[str, str] = field(default_factory=dict)
    # What proof and gates made of each tree. Only `judge` writes it, and holds the lock meanwhile.
    checked: dict[str, Verdict] = field(default_factory=dict)
    checking: threading.Lock = field(default_factory=threading.Lock)
    # A tree with edits that are not proven yet, which the main coder starts from.
    earlier_work: str | None = None
    derived_from: "TaskRun | None" = None
    _copies: dict[str, WorkingCopy] = field(default_factory=dict, init=False)

    @property
    def settings(self) -> Settings:
        return self.services.settings

    @property
    def journal(self) -> Journal:
        return self.services.journal

    @property
    def repo(self) -> Repository:
        return self.services.workspace.repo

    @cached_property
    def prover(self) -> Prover:
        services = self.services
        return Prover(services.workspace, services.suites, self.settings, self.journal, related=self._related_tests)

    @cached_property
    def extensions(self) -> RunExtensions:
        if self.derived_from:
            return self.derived_from.extensions
        return RunExtensions(self.services, self.task, self.environ, self.resources, self.warn)

    def using(self, task: Task | None = None, **services: Any) -> "TaskRun":
        """Derive a run with that task and those services. It has its own prover, verdicts and working copies."""
        changed = replace(self.services, **services)
        return replace(self, task=task or self.task, services=changed, checked={}, derived_from=self)

    def working_copy(self, name: str = MAIN, tree: str | None = None) -> WorkingCopy:
        """Get the copy of that name, made from `tree` on first use. The planner and the main coder share one."""
        if name not in self._copies:
            start = self.earlier_work if name == MAIN else None
            self._copies[name] = WorkingCopy(self.services, tree or start or self.task.start)
            self.resources.callback(self._copies[name].close)
        return self._copies[name]

    def enter(self, stage: Stage | None) -> None:
        """End the current stage and start the next, if there is one. The repository's hooks may stop the run here."""
        if objection := self.extensions.stage_hooks.move_to(stage):
            raise StopRun(Outcome.BLOCKED, objection)
        if stage:
            self.journal.append(StageStarted(stage=stage))

    def warn(self, topic: str, text: str) -> None:
        warnings = self.store.now.result.warnings
        if text not in warnings:
            self.journal.append(Notice(topic=topic, text=text, warning=True))
            self.store.report(warnings=[*warnings, text])

    def _related_tests(self, paths: Sequence[str]) -> list[str]:
        return self.working_copy().related_tests(paths)
