"""Connects to one GitHub repository, and finds out what the token may do there."""

import re
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import quote

from github.Repository import Repository as Remote

from agent.errors import BadSettings
from agent.hosts.github.accounts import Accounts
from agent.hosts.github.checks import Checks
from agent.hosts.github.connection import Action, Connection, RetryPolicy
from agent.hosts.github.errors import BadToken, NotFound, NotPermitted, Refused
from agent.hosts.github.gitdata import GitData
from agent.hosts.github.issues import Issues
from agent.hosts.github.pulls import Pulls, Reviews
from agent.safety.redaction import Redactor

_PUBLIC_SERVER = "https://github.com"
_NAME = r"[\w.-]+/[\w.-]+"
_ADDRESS = re.compile(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?(/[\w./-]*)?")
_REMOTE = re.compile(rf"(?:(?:https?|ssh|git)://[^/]+/|[^/:]+:)({_NAME}?)(?:\.git)?/?")

# GitHub checks the permission before the body, so an empty request is either forbidden or invalid.
WRITES = {"contents: write": "git/refs", "pull-requests: write": "pulls", "issues: write": "issues"}
_TIMEOUT = 15


class GitHub:
    """One repository on one server. Safe to share between threads. All text that it sends is redacted."""

    def __init__(self, connection: Connection, server_url: str) -> None:
        self.connection = connection
        self.server_url = server_url
        self.url = f"{server_url}/{connection.repository}"
        self.accounts = Accounts(connection)
        self.checks = Checks(connection)
        self.git = GitData(connection)
        self.issues = Issues(connection, self.accounts)
        self.pulls = Pulls(connection)
        self.reviews = Reviews(connection, self.accounts)

    def hurried(self, timeout: int) -> "GitHub":
        """A client that tries once and waits little, for when there is no time or the call hardly matters."""
        old = self.connection
        patience = replace(old.patience, timeout=min(timeout, old.patience.timeout), pauses=())
        return GitHub(Connection(old.api_url, old.token, old.repository, old.redactor, patience), self.server_url)


def connect_github(
    environ: Mapping[str, str], *, repository: str | None = None, patience: RetryPolicy | None = None
) -> GitHub:
    token = (environ.get("GITHUB_TOKEN") or environ.get("GH_TOKEN") or "").strip()
    if not token:
        raise BadToken("There is no GitHub token. Set GITHUB_TOKEN, or in a workflow the `github_token` input.")
    if not re.fullmatch(r"[!-~]+", token):
        raise BadToken("What was given as the GitHub token is not a token: it holds spaces or special characters.")
    repository = repository or environ.get("GITHUB_REPOSITORY", "")
    if not re.fullmatch(_NAME, repository):
        raise BadSettings("Darner cannot tell which GitHub repository this is. Set GITHUB_REPOSITORY to owner/name.")
    server_url, api_url = _addresses(environ)
    connection = Connection(api_url, token, repository, Redactor.from_environ(environ), patience or RetryPolicy())
    return GitHub(connection, server_url)


def repository_of(remote_url: str) -> str | None:
    """`owner/name` from a git remote, in any of the ways to write one."""
    match = _REMOTE.fullmatch(remote_url.strip())
    return match[1] if match else None


def _addresses(environ: Mapping[str, str]) -> tuple[str, str]:
    """The server and its API. Either follows from the other, so an Enterprise token never goes to the public API."""
    server, api = _address(environ, "GITHUB_SERVER_URL"), _address(environ, "GITHUB_API_URL")
    if not server:
        server = api.removesuffix("/api/v3").replace("://api.", "://", 1) or _PUBLIC_SERVER
    if not api:
        api_has_own_host = server == _PUBLIC_SERVER or server.endswith(".ghe.com")
        api = server.replace("://", "://api.", 1) if api_has_own_host else f"{server}/api/v3"
    return server, api


def _address(environ: Mapping[str, str], name: str) -> str:
    address = environ.get(name, "").strip().rstrip("/")
    if address and not _ADDRESS.fullmatch(address):
        raise BadSettings(f"{name} is {address!r}, which is not an address that starts with https://.")
    return address


def may_write(connection: Connection, permission: str) -> bool:
    def send_nothing(remote: Remote) -> None:
        remote.requester.requestJsonAndCheck("POST", f"{remote.url}/{WRITES[permission]}", input={})

    try:
        connection.call(Action("check the token's permissions", permission), send_nothing)
    except Refused as refusal:
        return not isinstance(refusal, NotPermitted | NotFound)
    return True


def may_open_pull_requests(connection: Connection) -> bool | None:
    """None if the token may not read the setting, as a workflow's own may not."""

    def read(remote: Remote) -> bool:
        _, setting = remote.requester.requestJsonAndCheck("GET", f"{remote.url}/actions/permissions/workflow")
        return bool(setting.get("can_approve_pull_request_reviews"))

    try:
        return connection.call(Action("read the workflow permissions", "administration: read"), read)
    except Refused:
        return None


def commit_of_action(connection: Connection, uses: str) -> str | None:
    """The commit that `owner/name@ref` stands for."""
    path, _, ref = uses.partition("@")
    address = f"{connection.api_url}/repos/{'/'.join(path.split('/')[:2])}/commits/{ref}"
    try:
        return connection.call(
            Action(f"look up {uses}", "metadata: read"),
            lambda remote: str(remote.requester.requestJsonAndCheck("GET", address)[1]["sha"]),
        )
    except Refused:
        return None


def dispatch_workflow(github: GitHub, file_name: str, branch: str, **inputs: str) -> None:
    """Start a workflow. It is tried once: nothing tells which run a lost request has started."""
    body = {"ref": branch, "inputs": inputs} if inputs else {"ref": branch}
    github.hurried(_TIMEOUT).connection.call(
        Action(f"start the workflow {file_name}", "actions: write"),
        lambda remote: remote.requester.requestJsonAndCheck(
            "POST", f"{remote.url}/actions/workflows/{quote(file_name, safe='')}/dispatches", input=body
        ),
    )
