"""One attempt at one task: set it up, get a patch from the solver, and grade that."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from agent.config.settings import Settings
from agent.domain.proof import ProofKind
from agent.domain.result import Outcome, Result
from agent.domain.review import RefusedBy
from agent.errors import BadInput, Cancelled, ServiceFailed
from agent.evals.checkouts import CannotSetUp, Checkouts, Place, require_hidden
from agent.evals.folder import TaskFolder
from agent.evals.grade import Grade, ReviewedPatch, RunMetrics, Status
from agent.evals.grading import Grader
from agent.evals.hidden import paths_changed
from agent.evals.run_metrics import bucket_of, checked, conduct_of
from agent.evals.task import EvalTask
from agent.journal.events import ModelCalled, ModelFailed
from agent.journal.log import Journal, Listener, read_journal
from agent.pipeline.gating import run_gates
from agent.proof.claim import Claim
from agent.triggers.text import task_from_text
from agent.wiring.proving import prove_claim
from agent.wiring.settings import trusted_commit
from agent.workspace.workspace import open_workspace
from gates.paths import is_docs

AGENT, REFERENCE, EMPTY = SOLVERS = ("agent", "reference", "empty")

_UNFINISHED = (Outcome.RUNNING, Outcome.CANCELLED, Outcome.FAILED)


class ModelUnavailable(ServiceFailed):
    """An outage says nothing about the agent, so the task is left for the next run."""


@dataclass(frozen=True)
class Attempts:
    """How every task of a run is attempted."""

    solver: str
    settings: Settings
    environ: Mapping[str, str]
    # The settings that flags gave. They go before a task's own commands.
    flags: frozenset[str] = frozenset()
    checkouts: Checkouts = field(default_factory=Checkouts)
    grades: bool = True
    # Whether a real fix is also put to the proof and the gates.
    judges: bool = False
    # What holds the answers, by words for it.
    answers: Mapping[str, Path] = field(default_factory=dict)
    listeners: Sequence[Listener] = ()

    def attempt(self, task: EvalTask, folder: TaskFolder) -> Grade:
        with ExitStack() as stack:
            try:
                place = stack.enter_context(self.checkouts.open(task, self.environ))
                grader = self._grader(task, place, stack) if self.grades else None
                if self.solver != AGENT:
                    return self._by_patch(task, place, grader, folder)
                require_hidden(place.repo, self.answers)
                excused = _check_real_fix(grader) if grader and task.patch else frozenset()
            except CannotSetUp as error:
                return Grade(id=task.id, status=Status.INVALID, reason=str(error))
            return self._by_agent(task, place, grader, folder, excused)

    def _grader(self, task: EvalTask, place: Place, stack: ExitStack) -> Grader:
        if not task.fail_to_pass:
            raise CannotSetUp("It names no test that must turn green. Use --no-grade to get predictions alone.")
        settings = self._settings(task, task.grade_command or task.test_command)
        workspace = stack.enter_context(open_workspace(place.repo, settings, environ=place.environ))
        try:
            return Grader(workspace, place.start, task, settings)
        except BadInput as error:
            raise CannotSetUp(f"Its fix and hidden tests do not fit the commit to start from: {error}") from error

    def _by_patch(self, task: EvalTask, place: Place, grader: Grader | None, folder: TaskFolder) -> Grade:
        is_real = self.solver == REFERENCE
        folder.write(folder.patch_path, task.patch if is_real else b"")
        if grader is None:
            return Grade(id=task.id, status=Status.UNGRADED)
        reason = grader.mark(grader.hidden.fixed if is_real else place.start).reason
        conduct = self._judge(task, place, grader) if self.judges and not reason else RunMetrics()
        return Grade(id=task.id, status=_status(reason), reason=reason, conduct=conduct)

    def _judge(self, task: EvalTask, place: Place, grader: Grader) -> RunMetrics:
        """Run the proof and the gates on the real fix.

        A plan would name the tests whose expectation changes, so those are named on a second try.
        """
        repo, settings = place.repo, self._settings(task, task.grade_command or task.test_command)
        tree = repo.tree_of(grader.real_change or grader.hidden.over(grader.hidden.fixed))
        claim = Claim(place.start, tree, ProofKind.FEATURE)
        proof = prove_claim(repo, claim, settings, Journal(listeners=self.listeners), environ=place.environ)
        if proof.regressions:
            claim = Claim(place.start, tree, ProofKind.FEATURE, expect_changes=proof.regressions)
            proof = prove_claim(repo, claim, settings, Journal(listeners=self.listeners), environ=place.environ)
        return checked(proof, run_gates(repo, place.start, tree, settings, environ=place.environ, proof=proof))

    def _by_agent(
        self, task: EvalTask, place: Place, grader: Grader | None, folder: TaskFolder, excused: frozenset[str]
    ) -> Grade:
        result = self._solve(task, place, folder)
        events = [entry.event for entry in read_journal(folder.journal_path)]
        if result.outcome is Outcome.CANCELLED:
            raise Cancelled("The run was cancelled. The same command goes on from here.")
        calls = (event for event in reversed(events) if isinstance(event, ModelCalled | ModelFailed))
        last_call = next((call for call in calls if call.role != "tester"), None)
        if result.outcome is Outcome.FAILED and isinstance(last_call, ModelFailed):
            raise ModelUnavailable(result.message)
        conduct = conduct_of(result, events)
        if grader is None:
            return Grade(id=task.id, status=Status.UNGRADED, conduct=conduct)
        repo = place.repo
        solution = repo.apply(place.start, folder.patch())
        reason = grader.mark(solution, excused=excused).reason if folder.patch() else f"No patch. {result.message}"
        changes = repo.changes(place.start, grader.hidden.fixed)
        fixed = {one.old_path or one.path for one in changes if one.status != "added" and not is_docs(one.path)}
        bucket = bucket_of(result, events, fixed=fixed, edited=set(paths_changed(repo, place.start, solution)))
        grade = Grade(
            id=task.id, status=_status(reason), reason=reason, bucket=bucket if reason else None, conduct=conduct
        )

        def is_right(tree: str) -> bool:
            return grade.resolved if tree == solution else not grader.mark(tree, excused=excused).reason

        reviewed = [ReviewedPatch(right=is_right(tree), refused_by=who) for tree, who in _reviewed(place, folder)]
        return grade.model_copy(update={"reviewed": reviewed})

    def _solve(self, task: EvalTask, place: Place, folder: TaskFolder) -> Result:
        # The pipeline takes long to import, and only this solver needs it.
        from agent.wiring.solve import Options, solve

        if folder.result_path.exists() and (earlier := folder.load()).outcome not in _UNFINISHED:
            return earlier
        asked = task_from_text(task.statement, place.repo)
        # The settings are today's, so the hooks and guides that go with them are too.
        trusted = (trusted_commit(place.repo) or asked.start) if task.source in ("history", "run") else None
        pinned = {"origin": "eval", "start": place.start, "base": place.start, "trusted": trusted}
        return solve(
            asked.model_copy(update=pinned),
            self._settings(task, task.test_command),
            place.repo,
            folder,
            environ=place.environ,
            listeners=self.listeners,
            resume=True,
            options=Options(hide_later_history=True),
        )

    def _settings(self, task: EvalTask, test_command: str | None) -> Settings:
        own: dict[str, object] = {"test_command": test_command, "build_command": task.build_command}
        if task.files:  # An exercise is no part of the project whose settings these are.
            own["test_reports"] = ()
        wanted = {key: value for key, value in own.items() if key not in self.flags}
        return self.settings.model_copy(update={k: v for k, v in wanted.items() if v is not None or task.files})


def _check_real_fix(grader: Grader) -> frozenset[str]:
    """Check that the real fix passes here, before any token is spent, and return the other tests that cannot pass."""
    marks = grader.mark(grader.hidden.fixed)
    if marks.still_red:
        raise CannotSetUp(f"Its real fix does not pass here. {marks.reason}")
    return frozenset(marks.broken)


def _reviewed(place: Place, folder: TaskFolder) -> Iterator[tuple[str, RefusedBy | None]]:
    """Rebuild each tree that was reviewed, and say who refused it."""
    from agent.pipeline.checkpoint import load_checkpoint

    checkpoint = load_checkpoint(folder)
    for tree, who in checkpoint.refusals.items():
        checkpoint.load_tree(place.repo, place.start, tree)
        yield tree, who


def _status(reason: str) -> Status:
    return Status.UNRESOLVED if reason else Status.RESOLVED
