"""Builds a `Run` from real parts, and sees to it that every ending is saved."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from agent import __version__
from agent.config.settings import Settings
from agent.domain.proof import Check
from agent.domain.result import Outcome, Result
from agent.domain.task import Task
from agent.errors import Cancelled, DarnerError, LimitReached
from agent.install.supplier import Supplier
from agent.journal.events import Entry, RunEnded, RunStarted
from agent.journal.folder import ResultFolder
from agent.journal.log import Journal, Listener, read_journal
from agent.journal.requests import Requests
from agent.llm.budget import Budget, spent_in
from agent.llm.connect import connect
from agent.llm.deferred import Deferred
from agent.llm.model import Model
from agent.llm.replay import Replies, replay
from agent.llm.roles import context_window
from agent.pipeline.checkpoint import Checkpoint, Store, load_checkpoint
from agent.pipeline.ending import Ending
from agent.pipeline.orchestrator import carry_out
from agent.pipeline.red_ci.mend import mend
from agent.pipeline.run import Run
from agent.safety.redaction import Redactor
from agent.tools.bench import Workshop
from agent.tools.guides import Guides
from agent.tools.linters import find_lint
from agent.tools.toolbox import Approve
from agent.wiring.evidence import leaving_evidence
from agent.wiring.indexing import index_builder
from agent.workspace.repository import Repository
from agent.workspace.workspace import open_workspace


@dataclass(frozen=True)
class Options:
    """What an entry point may do differently."""

    # Recorded turns, in place of a model.
    replies: Replies | None = None
    approve: Approve | None = None
    on_text: Callable[[str], None] | None = None
    # Keep commits after the task's start out of the sandbox, as an evaluation must.
    hide_later_history: bool = False
    work: Callable[[Run], Ending] | None = None


USUAL = Options()


def solve(
    task: Task,
    settings: Settings,
    repo: Repository,
    folder: ResultFolder,
    *,
    environ: Mapping[str, str],
    listeners: Iterable[Listener] = (),
    resume: bool = False,
    options: Options = USUAL,
) -> Result:
    """However the run ends, the result says so and is in the folder."""
    redactor = Redactor.from_environ(environ)
    folder = ResultFolder(folder.path, redactor)
    resume = resume and folder.checkpoint_path.exists()
    checkpoint, history = _earlier(folder, task) if resume else _fresh(folder, task, replayed=bool(options.replies))
    folder.write(folder.settings_path, redactor.text(settings.model_dump_json(exclude_unset=True, indent=2)).encode())
    journal = Journal(folder.journal_path, listeners=listeners, redactor=redactor)
    requests = Requests(history)
    journal.subscribe(requests.note)
    spent = spent_in(history)
    budget = Budget(settings, spent=spent)
    store = Store(checkpoint, folder, repo, budget)
    started = RunStarted(version=__version__, task=task, resumed=resume, turns=spent.turns, spent_usd=spent.cost_usd)

    # The ending is saved before the sandboxes are cleared away: after a cancellation, seconds count.
    with leaving_evidence(folder, journal, settings, environ, redactor), ExitStack() as resources:
        try:
            journal.append(started)
            store.report(outcome=Outcome.RUNNING, message="", error_code=None)
            live = partial(connect, settings, environ, budget, journal, redactor=redactor, on_text=options.on_text)
            model = replay(options.replies, budget, journal) if options.replies else _live_model(task, live)
            hide_after = task.start if options.hide_later_history else None
            workspace = resources.enter_context(open_workspace(repo, settings, environ=environ, hide_after=hide_after))
            shop = Workshop(
                workspace=workspace,
                settings=settings,
                journal=journal,
                guides=Guides(repo, task.trusted or task.base),
                start=task.start,
                seconds_left=lambda: budget.seconds_left,
                build_index=index_builder(repo, task.start, settings, environ),
                redactor=redactor,
                check=_check(task, settings, repo),
            )
            supplier = Supplier(shop, task.trusted or task.base, environ)
            shop.supply = supplier.supply
            supplier.resume(history, checkpoint.trees())
            window = partial(context_window, settings)
            run = Run(task, shop, model, budget, store, resources, window, options.approve, requests, environ)
            ending: BaseException = (options.work or (mend if task.red_run else carry_out))(run)
            run.enter(None)
        except (Exception, KeyboardInterrupt) as error:
            ending = error
        budget.cancel()
        _end(store, journal, ending)
    if not isinstance(ending, Ending | DarnerError | KeyboardInterrupt) and os.environ.get("DARNER_DEBUG"):
        raise ending
    return folder.load()


def _live_model(task: Task, connect: Callable[[], Model]) -> Model:
    """A red run may well need no model. Any other task should hear of a missing key at once."""
    return Deferred(connect) if task.red_run else connect()


def _fresh(folder: ResultFolder, task: Task, *, replayed: bool) -> tuple[Checkpoint, list[Entry]]:
    folder.create()
    folder.set_aside()
    return Checkpoint(result=Result(task=task, failures=task.failures, replayed=replayed)), []


def _earlier(folder: ResultFolder, task: Task) -> tuple[Checkpoint, list[Entry]]:
    checkpoint = load_checkpoint(folder)
    checkpoint.result = checkpoint.result.model_copy(update={"task": task})
    return checkpoint, read_journal(folder.journal_path)


def _check(task: Task, settings: Settings, repo: Repository) -> Check | None:
    configured = Check(command=settings.lint_command) if settings.lint_command else None
    return task.check or configured or find_lint(partial(repo.read, task.start))


def _end(store: Store, journal: Journal, cause: BaseException) -> None:
    outcome, message = Outcome.FAILED, str(cause)
    if isinstance(cause, Ending):
        outcome = cause.outcome
    elif isinstance(cause, LimitReached):
        outcome = Outcome.LIMIT_REACHED
    elif isinstance(cause, Cancelled | KeyboardInterrupt):
        outcome, message = Outcome.CANCELLED, message or "The run was cancelled."
    elif not isinstance(cause, DarnerError):
        message = f"Unexpected {type(cause).__name__}: {cause}. This is a bug in Darner; DARNER_DEBUG=1 shows where."
    store.report(
        outcome=outcome,
        message=message,
        questions=cause.questions if isinstance(cause, Ending) else [],
        error_code=getattr(cause, "exit_code", DarnerError.exit_code) if outcome is Outcome.FAILED else None,
    )
    journal.append(RunEnded(outcome=outcome, message=message))
