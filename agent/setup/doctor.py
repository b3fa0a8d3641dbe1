"""Tries each thing that a run needs, and says how to fix what fails. It changes nothing."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from agent.config.settings import Settings
from agent.errors import Cancelled, DarnerError
from agent.hosts.github.client import WRITES, GitHub, may_open_pull_requests, may_write
from agent.journal.log import Journal
from agent.project.trial import try_checks, try_recipe
from agent.proof.prover import Prover
from agent.safety.redaction import Redactor
from agent.setup.findings import Answer, RecipeLine, Status, judge_checks, judge_tests, recipe_lines
from agent.setup.models import check_key, try_roles
from agent.workspace.repository import Repository
from agent.workspace.workspace import Workspace, open_workspace

_PULL_REQUEST_SETTING = '"Allow GitHub Actions to create and approve pull requests", under Settings, Actions, General'


@dataclass(frozen=True)
class Checked:
    name: str
    status: Status
    message: str
    recipe: Sequence[RecipeLine] = ()
    """What was run, and where each part came from. Only the check of the tests has it."""


def examine(
    repo: Repository,
    load: Callable[[], Settings],
    connect: Callable[[], GitHub],
    environ: Mapping[str, str],
    *,
    trusted: str | None = None,
    live: bool = False,
) -> Iterator[Checked]:
    """Run the checks, all of them even if one fails. Only `live` spends tokens."""
    redact = Redactor.from_environ(environ).text

    def attempt(name: str, check: Callable[[], Answer]) -> Checked:
        try:
            status, message = check()
        except Cancelled:
            raise
        except DarnerError as error:
            status, message = "failed", str(error)
        return Checked(name, status, redact(message))

    loaded = attempt("settings", lambda: ("ok", f"They are valid, with {len(load().model_fields_set)} keys set."))
    yield loaded
    settings = load() if loaded.status == "ok" else Settings()
    key = attempt("key", lambda: check_key(settings, environ))
    yield key
    if live and key.status != "failed":
        for role, answer in try_roles(settings, environ):
            yield attempt(role, answer)
    has_token = environ.get("GITHUB_TOKEN") or environ.get("GH_TOKEN")
    no_token: Answer = ("unknown", "There is no GITHUB_TOKEN here. Start the workflow by hand to check it there.")
    yield attempt("permissions", lambda: _permissions(connect()) if has_token else no_token)
    yield attempt("pull requests", lambda: _pull_requests(connect()) if has_token else no_token)
    with ExitStack() as stack:
        workspaces: list[Workspace] = []

        def isolate() -> Answer:
            workspaces.append(stack.enter_context(open_workspace(repo, settings, environ=environ)))
            if settings.sandbox == "none":
                return "unknown", "The sandbox is switched off."
            return "ok", "Commands have no network, and see no file or process outside their sandbox."

        yield attempt("isolation", isolate)
        if not workspaces:
            yield Checked("tests", "unknown", "They cannot be tried without a sandbox.")
            return
        for check in _try_recipe(workspaces[0], settings, trusted):
            lines = [replace(line, command=redact(line.command), note=redact(line.note)) for line in check.recipe]
            yield replace(check, message=redact(check.message), recipe=lines)


def _permissions(github: GitHub) -> Answer:
    missing = [f"`{permission}`" for permission in WRITES if not may_write(github.connection, permission)]
    if missing:
        return "failed", f"The token lacks {', '.join(missing)}. Add that under the job's `permissions`."
    return "ok", "The token may push a branch, open a pull request and comment."


def _pull_requests(github: GitHub) -> Answer:
    allowed = may_open_pull_requests(github.connection)
    if allowed is None:
        return "unknown", f"Only an admin's token can read {_PULL_REQUEST_SETTING}. It is off by default: turn it on."
    return ("ok", "Workflows may open them.") if allowed else ("failed", f"Turn on {_PULL_REQUEST_SETTING}.")


def _try_recipe(workspace: Workspace, settings: Settings, trusted: str | None) -> Iterator[Checked]:
    """The checks, the whole of each suite, and whether the suites run the tree's own source."""
    lines: list[RecipeLine] = []
    try:
        head, seconds = workspace.repo.resolve("HEAD"), settings.test_timeout_seconds
        tried = try_recipe(workspace, settings, head, trusted=trusted, run_seconds=seconds, always=True)
        checks = try_checks(workspace, settings, tried)
        lines = list(recipe_lines(tried, checks))
        if checks:
            yield Checked("checks", *judge_checks(checks))
        prover = Prover(workspace, tried.suites, settings, Journal())
        prover.adopt(tried)
        baseline = prover.preflight(head, seconds=settings.max_minutes * 60)
        if baseline.stale:
            yield Checked("build", "failed", baseline.stale)
        answer = judge_tests(workspace, tried)
    except Cancelled:
        raise
    except DarnerError as error:
        answer = "failed", str(error)
    yield Checked("tests", *answer, lines)
