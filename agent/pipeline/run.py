import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property

from agent.config.settings import Settings
from agent.domain.result import Outcome
from agent.domain.task import Task
from agent.extensions.loaded import Extensions
from agent.journal.events import Notice, Stage, StageStarted
from agent.journal.log import Journal
from agent.journal.requests import Requests
from agent.llm.budget import Budget
from agent.llm.model import Model, Role
from agent.pipeline.checkpoint import Store
from agent.pipeline.ending import Ending
from agent.pipeline.verdict import Verdict
from agent.proof.prover import Prover
from agent.tools.bench import Bench, Workshop
from agent.tools.toolbox import Approve
from agent.workspace.repository import Repository

MAIN = "coder"


@dataclass
class Run:
    """What every stage works with. The entry point builds it."""

    task: Task
    shop: Workshop
    model: Model
    budget: Budget
    store: Store
    # Closes the benches when the run ends.
    resources: ExitStack
    context_window: Callable[[Role], int]
    approve: Approve | None = None
    recorded: Requests = field(default_factory=Requests)
    environ: Mapping[str, str] = field(default_factory=dict)
    # What proof and gates made of each tree.
    checked: dict[str, Verdict] = field(default_factory=dict)
    checking: threading.Lock = field(default_factory=threading.Lock)
    _benches: dict[str, Bench] = field(default_factory=dict)

    @property
    def settings(self) -> Settings:
        return self.shop.settings

    @property
    def journal(self) -> Journal:
        return self.shop.journal

    @property
    def repo(self) -> Repository:
        return self.shop.workspace.repo

    @cached_property
    def prover(self) -> Prover:
        shop = self.shop
        return Prover(shop.workspace, shop.suites, shop.settings, shop.journal, related=self._related_tests)

    @cached_property
    def extensions(self) -> Extensions:
        return Extensions(self.shop, self.task, self.environ, self.resources, self.warn)

    def bench(self, name: str = MAIN, tree: str | None = None) -> Bench:
        """The planner reads from the bench that the main coder then edits, so that one copy and index serve both."""
        if name not in self._benches:
            self._benches[name] = Bench(self.shop, tree or self.task.start)
            self.resources.callback(self._benches[name].close)
        return self._benches[name]

    def enter(self, stage: Stage | None) -> None:
        """With None, the last stage ends. The repository's hooks may stop the run between two stages."""
        if objection := self.extensions.stage_hooks.move_to(stage):
            raise Ending(Outcome.BLOCKED, objection)
        if stage:
            self.journal.append(StageStarted(stage=stage))

    def warn(self, topic: str, text: str) -> None:
        warnings = self.store.now.result.warnings
        if text not in warnings:
            self.journal.append(Notice(topic=topic, text=text, warning=True))
            self.store.report(warnings=[*warnings, text])

    def _related_tests(self, paths: Sequence[str]) -> list[str]:
        return self.bench().related_tests(paths)
