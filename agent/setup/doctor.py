"""Tries each thing that a run needs, and says how to mend what fails. It spends no tokens and changes nothing."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Literal

from agent.config.settings import Settings
from agent.errors import Cancelled, DarnerError
from agent.hosts.github.client import GitHub
from agent.hosts.github.probes import WRITES, may_open_pull_requests, may_write
from agent.journal.log import Journal
from agent.llm.access import find_access
from agent.llm.budget import Budget
from agent.llm.endpoint import RequestFailed
from agent.llm.model import Role
from agent.llm.roles import models_for
from agent.project.read import find_suites
from agent.proof.prover import Prover
from agent.safety.redaction import Redactor
from agent.workspace.repository import Repository
from agent.workspace.workspace import Workspace, open_workspace

Status = Literal["ok", "failed", "unknown"]
Answer = tuple[Status, str]

_ROLES: tuple[Role, ...] = ("planner", "coder", "reviewer", "helper")
_PULL_REQUEST_SETTING = '"Allow GitHub Actions to create and approve pull requests", under Settings, Actions, General'


@dataclass(frozen=True)
class Checked:
    name: str
    status: Status
    message: str


def examine(
    repo: Repository, load: Callable[[], Settings], connect: Callable[[], GitHub], environ: Mapping[str, str]
) -> Iterator[Checked]:
    """A check that fails does not keep the others from running."""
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
    yield attempt("key", lambda: _key(settings, environ))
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
        no_sandbox: Answer = ("unknown", "They cannot be tried without a sandbox.")
        yield attempt("tests", lambda: _tests(workspaces[0], settings) if workspaces else no_sandbox)


def _key(settings: Settings, environ: Mapping[str, str]) -> Answer:
    access = find_access(settings, environ)
    from agent.llm.sdk import SdkEndpoint  # The SDK takes seconds to import.

    endpoint = SdkEndpoint(access, settings.model_timeout_seconds, Budget(settings), Redactor.from_environ(environ))
    models = list(dict.fromkeys(models_for(settings, role)[0] for role in _ROLES))
    for model in models:
        try:
            endpoint.count_tokens({"model": model, "messages": [{"role": "user", "content": "."}]})
        except RequestFailed as failure:
            if failure.cause == "rejected":
                return "unknown", f"{access.address} does not count tokens, which is the only free way to try a key."
            return "failed", f"Asking for {model} failed: {failure}"
    return "ok", f"{access.key_variable} may use {', '.join(models)}."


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


def _tests(workspace: Workspace, settings: Settings) -> Answer:
    head = workspace.repo.resolve("HEAD")
    suites = find_suites(workspace.repo, head, settings)
    journal, passed = Journal(), [0]
    journal.subscribe(lambda entry: passed.append(getattr(entry.event, "passed", 0)))
    baseline = Prover(workspace, suites, settings, journal).preflight(head, seconds=settings.max_minutes * 60)
    commands = ", ".join(f"`{suite.command}`" for suite in suites)
    summary = f"{commands}: {sum(passed)} passed and {len(baseline.red)} failed in the sandbox."
    if not baseline.red:
        return ("ok", summary) if sum(passed) else ("unknown", f"{summary} There are none, or they are very slow.")
    advice = "If they pass in CI, they need the network, a variable (`sandbox_env`) or a service (`sandbox_ports`)."
    return "unknown" if sum(passed) else "failed", f"{summary} The first is {baseline.red[0]}. {advice}"
