import re
from collections.abc import Mapping
from dataclasses import replace

from agent.errors import BadSettings
from agent.hosts.github.accounts import Accounts
from agent.hosts.github.checks import Checks
from agent.hosts.github.connection import Connection, Patience
from agent.hosts.github.errors import BadToken
from agent.hosts.github.gitdata import GitData
from agent.hosts.github.issues import Issues
from agent.hosts.github.pulls import Pulls
from agent.hosts.github.reviews import Reviews
from agent.safety.redaction import Redactor

_PUBLIC_SERVER = "https://github.com"
_NAME = r"[\w.-]+/[\w.-]+"
_ADDRESS = re.compile(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?(/[\w./-]*)?")
_REMOTE = re.compile(rf"(?:(?:https?|ssh|git)://[^/]+/|[^/:]+:)({_NAME}?)(?:\.git)?/?")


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
    environ: Mapping[str, str], *, repository: str | None = None, patience: Patience | None = None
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
    connection = Connection(api_url, token, repository, Redactor.from_environ(environ), patience or Patience())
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
