"""Builds a run from real parts, hands it to the orchestrator, and saves however it ends."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from agent import __version__
from agent.config.settings import Settings
from agent.domain.proof import Check
from agent.domain.result import Outcome, Result
from agent.domain.task import Task
from agent.errors import Cancelled, DarnerError, LimitReached, explain
from agent.index.cache import default_cache_dir
from agent.index.history import RECENT_CHANGES_ARGS, count_changes
from agent.index.index import Index
from agent.install.environments import TreeEnvironments
from agent.journal.events import Entry, Notice, RunEnded, RunStarted
from agent.journal.folder import ResultFolder
from agent.journal.log import Journal, Listener, Requests, read_journal
from agent.llm.budget import Budget, spent_in
from agent.llm.connect import connect
from agent.llm.model import Deferred, Model
from agent.llm.replay import Replies, replay
from agent.llm.roles import context_window
from agent.pipeline.checkpoint import Checkpoint, Store, load_checkpoint
from agent.pipeline.dependencies import PackageSupplier
from agent.pipeline.images import with_stored_images
from agent.pipeline.orchestrator import run_task
from agent.pipeline.run import TaskRun
from agent.pipeline.verdict import Ending, StopRun
from agent.project.checks import find_lint
from agent.safety.redaction import Redactor
from agent.tools.guides import Guides
from agent.tools.toolbox import Approve
from agent.tools.working_copy import RunServices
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
    # Another path than `run_task`.
    work: Callable[[TaskRun], Ending] | None = None


DEFAULT_OPTIONS = Options()


def solve(
    task: Task,
    settings: Settings,
    repo: Repository,
    folder: ResultFolder,
    *,
    environ: Mapping[str, str],
    listeners: Iterable[Listener] = (),
    resume: bool = False,
    options: Options = DEFAULT_OPTIONS,
) -> Result:
    """Run the task through the orchestrator. However it ends, the result says so, and is saved in the folder."""
    with folder.held():
        return _solve(task, settings, repo, folder.path, environ, listeners, resume, options)


def _solve(
    task: Task,
    settings: Settings,
    repo: Repository,
    path: Path,
    environ: Mapping[str, str],
    listeners: Iterable[Listener],
    resume: bool,
    options: Options,
) -> Result:
    redactor = Redactor.from_environ(environ)
    folder = ResultFolder(path, redactor)
    resume = resume and folder.checkpoint_path.exists()
    checkpoint, history = _earlier(folder, task) if resume else _fresh(folder, task, replayed=bool(options.replies))
    task = with_stored_images(task, folder)
    folder.write(folder.settings_path, redactor.text(settings.model_dump_json(exclude_unset=True, indent=2)).encode())
    journal = Journal(folder.journal_path, listeners=listeners, redactor=redactor)
    requests = Requests(history)
    journal.subscribe(requests.note)
    spent = spent_in(history)
    budget = Budget(settings, spent=spent)
    store = Store(checkpoint, folder, repo, budget)
    started = RunStarted(version=__version__, task=task, resumed=resume, turns=spent.turns, spent_usd=spent.cost_usd)

    # The ending is saved before the sandboxes are cleared away: after a cancellation, seconds count.
    with with_trace(folder, journal, settings, environ, redactor), ExitStack() as resources:
        try:
            journal.append(started)
            store.report(outcome=Outcome.RUNNING, message="", error_code=None)
            live = partial(connect, settings, environ, budget, journal, redactor=redactor, on_text=options.on_text)
            model = replay(options.replies, budget, journal) if options.replies else _live_model(task, live)
            hide_after = task.start if options.hide_later_history else None
            workspace = resources.enter_context(open_workspace(repo, settings, environ=environ, hide_after=hide_after))
            commits = [task.base, task.start, *([task.red_run.base, task.red_run.tested] if task.red_run else [])]
            environments = TreeEnvironments(
                workspace, settings, journal, commits, trusted=task.trusted, environ=environ
            )
            resources.callback(environments.close)
            services = RunServices(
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
            supplier = PackageSupplier(services, task.trusted or task.base, environ)
            services = replace(services, supply=supplier.supply)
            supplier.resume(history, checkpoint.trees())
            window = partial(context_window, settings)
            run = TaskRun(task, services, model, budget, store, resources, window, options.approve, requests, environ)
            ending: Ending | BaseException = (options.work or run_task)(run)
            run.enter(None)
        except (Exception, KeyboardInterrupt) as error:
            ending = error
        try:
            budget.cancel()
            _end(store, journal, ending)
        except Cancelled:  # Only the first signal raises, so this time the ending is saved.
            _end(store, journal, ending)
    if not isinstance(ending, Ending | StopRun | DarnerError | KeyboardInterrupt) and os.environ.get("DARNER_DEBUG"):
        raise ending
    return folder.redacted(store.now.result)


def _live_model(task: Task, connect: Callable[[], Model]) -> Model:
    """Connect at once, so that a missing key is said at once. A red run or a merge may need no model."""
    return Deferred(connect) if task.red_run or task.merges else connect()


def _fresh(folder: ResultFolder, task: Task, *, replayed: bool) -> tuple[Checkpoint, list[Entry]]:
    folder.set_aside()
    return Checkpoint(result=Result(task=task, failures=task.failures, warnings=task.left_out, replayed=replayed)), []


def _earlier(folder: ResultFolder, task: Task) -> tuple[Checkpoint, list[Entry]]:
    checkpoint = load_checkpoint(folder)
    checkpoint.result = checkpoint.result.model_copy(update={"task": task})
    return checkpoint, read_journal(folder.journal_path)


def _check(task: Task, settings: Settings, repo: Repository) -> Check | None:
    configured = Check(command=settings.lint_command) if settings.lint_command else None
    return task.check or configured or find_lint(partial(repo.read, task.start))


def _end(store: Store, journal: Journal, cause: Ending | BaseException) -> None:
    ending = cause if isinstance(cause, Ending) else _ending_of(cause)
    diagnosis = store.now.result.diagnosis
    store.report(
        outcome=ending.outcome,
        message=ending.message,
        questions=list(ending.questions),
        diagnosis=diagnosis and diagnosis.model_copy(update={"next_step": ending.next_step}),
        error_code=getattr(cause, "exit_code", DarnerError.exit_code) if ending.outcome is Outcome.FAILED else None,
    )
    journal.append(RunEnded(outcome=ending.outcome, message=ending.message))


def _ending_of(error: BaseException) -> Ending:
    match error:
        case StopRun():
            return Ending(error.outcome, error.message, error.questions)
        case LimitReached():
            return Ending(Outcome.LIMIT_REACHED, str(error))
        case Cancelled() | KeyboardInterrupt():
            return Ending(Outcome.CANCELLED, str(error) or "The run was cancelled.")
    return Ending(Outcome.FAILED, str(explain(error)))


@contextmanager
def with_trace(
    folder: ResultFolder, journal: Journal, settings: Settings, environ: Mapping[str, str], redactor: Redactor
) -> Iterator[None]:
    """Leave the trace page, and spans if the settings name a collector. Late imports keep the start quick."""
    telemetry = None
    if settings.otlp_endpoint:
        from agent.trace.telemetry import Telemetry

        telemetry = Telemetry(
            settings.otlp_endpoint, environ, content=settings.otlp_content, provider=settings.provider
        )
        journal.subscribe(telemetry)
    yield
    from agent.trace.page import write_trace

    write_trace(folder, redactor)
    if telemetry and not telemetry.close():
        text = "The OpenTelemetry collector did not take all of this run. `darner trace --otlp` sends it again."
        journal.append(Notice(topic="telemetry", text=text, warning=True))


def index_builder(
    repo: Repository, start: str, settings: Settings, environ: Mapping[str, str]
) -> Callable[[Path, str], Index]:
    """Make the function that indexes a copy. It reads Darner's git directory: the copy's own is the sandbox's."""

    def build(root: Path, tree: str) -> Index:
        return Index.build(
            root,
            cache_dir=settings.index_cache_dir or default_cache_dir(environ),
            paths=repo.list_files(tree),
            changes=count_changes(repo.git(*RECENT_CHANGES_ARGS, start)),
            exclude=settings.index_exclude,
        )

    return build
