"""What a token may do, found out without changing anything."""

from github.Repository import Repository as Remote

from agent.hosts.github.connection import Action, Connection
from agent.hosts.github.errors import NotFound, NotPermitted, Refused

# GitHub checks the permission before the body, so an empty request is either forbidden or invalid.
WRITES = {"contents: write": "git/refs", "pull-requests: write": "pulls", "issues: write": "issues"}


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
