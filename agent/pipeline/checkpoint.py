"""All that a run needs to resume after a kill. It is rewritten after each step.

Conversations are not in it: the journal has them, so a checkpoint does not grow with the run.
"""

import base64
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel

from agent.domain.plan import FailedAttempt
from agent.domain.proof import ProofKind
from agent.domain.record import Record
from agent.domain.result import Description, Outcome, Result
from agent.domain.review import IndependentTests, RefusedBy
from agent.errors import BadInput
from agent.journal.folder import ResultFolder
from agent.llm.budget import Budget
from agent.llm.model import Block, Role
from agent.pipeline.agent_loop.stuck import AgentStep, Strike
from agent.tools.observation import Observation
from agent.workspace.repository import Repository

CHECKPOINT_FORMAT = 1


class Handover(Record):
    """The call with which an agent ended its work."""

    tool: str
    arguments: dict[str, Any]
    # How many comments the task had. Later ones answer a question.
    comments: int = 0


class AgentState(Record):
    role: Role
    # The model that gave the latest reply.
    model: str = ""
    # How many conversations came before the current one, and how many replies that one has.
    generation: int = 0
    turn: int = 0
    # The next user message so far.
    pending: list[Block] = []
    tokens: int = 0
    steps: list[AgentStep] = []
    # How often it was found stuck since it last made progress, and where it stood the last time.
    escalations: int = 0
    strike: Strike | None = None
    handover: Handover | None = None


class CoderState(Record):
    tree: str
    best: Observation | None = None
    # Test runs in a row that were worse than `best`.
    worse_runs: int = 0
    # The last tree to be recorded as a failed attempt.
    failed_tree: str | None = None
    failures: list[FailedAttempt] = []
    steps: list[str] = []
    done: list[int] = []
    # New files that it ran as scripts, or that look like a command's output.
    suspects: list[str] = []
    heard_of_budget: bool = False
    # The kind of proof that it gave in place of the plan's.
    kind: ProofKind | None = None
    # How many of its candidates were sent back, and every objection to them.
    rounds: int = 0
    objections: list[str] = []


class TesterState(Record):
    # The tester's own files, and how many replies it has had.
    tree: str | None = None
    turns: int = 0
    found: IndependentTests = IndependentTests()
    # It has had its one chance to correct the tests that code dropped.
    corrected: bool = False
    # It asked for the change's new signatures, and it got them.
    needs_names: bool = False
    has_names: bool = False
    # A candidate has met the tests. From then on none is added or edited.
    frozen: bool = False


class PartReport(Record):
    """What a subtask or an attempt came to: a description if it was handed in, or else an outcome and why."""

    tree: str | None = None
    description: Description | None = None
    outcome: Outcome | None = None
    message: str = ""


class Checkpoint(BaseModel):
    format: int = CHECKPOINT_FORMAT
    result: Result
    # How far the result's tree got: see `Verdict.standing`.
    standing: int = 0
    agents: dict[str, AgentState] = {}
    coders: dict[str, CoderState] = {}
    parts: dict[str, PartReport] = {}
    # In a job of a matrix, the one part that this folder is for.
    only_part: str | None = None
    # The trees that went to review, in order.
    reviewed: list[str] = []
    # Who refused each tree whose review is done, for an evaluation to grade. None stands for an approval.
    refusals: dict[str, RefusedBy | None] = {}
    tester: TesterState = TesterState()
    # Darner's git directory does not outlive its process, so each tree in use is stored as a patch, in base64.
    patches: dict[str, str] = {}

    def trees(self) -> set[str]:
        trees = {self.result.tree, self.tester.tree, *self.refusals, *(coder.tree for coder in self.coders.values())}
        trees |= {coder.best.tree for coder in self.coders.values() if coder.best}
        trees |= {part.tree for part in self.parts.values()}
        return {tree for tree in trees if tree}

    def failures(self) -> list[FailedAttempt]:
        return list(dict.fromkeys(failure for coder in self.coders.values() for failure in coder.failures))

    def store_patches(self, repo: Repository) -> None:
        def encode(tree: str) -> str:
            return base64.b64encode(repo.patch(self.result.task.start, tree)).decode()

        self.patches = {tree: self.patches[tree] if tree in self.patches else encode(tree) for tree in self.trees()}

    def load_tree(self, repo: Repository, start: str, tree: str) -> None:
        try:
            rebuilt = repo.apply(start, base64.b64decode(self.patches[tree]))
        except (KeyError, ValueError):
            rebuilt = None
        if rebuilt != tree:
            raise BadInput("The checkpoint is damaged: one of its patches does not give the tree that it names.")


class Store:
    """The checkpoint in memory, and the result folder that mirrors it."""

    def __init__(self, checkpoint: Checkpoint, folder: ResultFolder, repo: Repository, budget: Budget) -> None:
        self.now = checkpoint
        self._folder = folder
        self._repo = repo
        self._budget = budget
        self._lock = threading.RLock()
        self._saved_tree: str | None = ""
        self._saved_tests: dict[str, bytes] = {}
        for tree in checkpoint.patches:
            checkpoint.load_tree(repo, checkpoint.result.task.start, tree)

    @contextmanager
    def update(self) -> Iterator[Checkpoint]:
        """Whatever is changed inside is saved together, or not at all."""
        with self._lock:
            yield self.now
            self._save()

    def report(self, **fields: object) -> None:
        with self.update() as checkpoint:
            checkpoint.result = checkpoint.result.model_copy(update=fields)

    def number_of(self, tree: str) -> int:
        """Which candidate this is among those that went to review, from 1."""
        with self.update() as checkpoint:
            if tree not in checkpoint.reviewed:
                checkpoint.reviewed.append(tree)
            return checkpoint.reviewed.index(tree) + 1

    def _save(self) -> None:
        now, spent = self.now, self._budget.spent
        now.store_patches(self._repo)
        now.result = now.result.model_copy(
            update={"cost_usd": spent.cost_usd, "turns": spent.turns, "usage": spent.usage, "seconds": spent.seconds}
        )
        self._folder.write_record(self._folder.checkpoint_path, now, verbatim={"patches"})
        tree = now.result.tree
        patch = base64.b64decode(now.patches[tree]) if tree else b""
        self._folder.save(now.result, None if tree == self._saved_tree else patch)
        self._saved_tree = tree
        self._save_tests()

    def _save_tests(self) -> None:
        """Write the independent tests that are not part of the change as a patch, for whoever wants to keep them."""
        files = {test.path: test.content.encode() for test in self.now.tester.found.usable if not test.joined}
        if files != self._saved_tests:
            start = self.now.result.task.start
            self._folder.write(self._folder.tests_path, self._repo.patch(start, self._repo.with_files(start, files)))
            self._saved_tests = files


def load_checkpoint(folder: ResultFolder) -> Checkpoint:
    return folder.read_record(folder.checkpoint_path, Checkpoint, CHECKPOINT_FORMAT)
