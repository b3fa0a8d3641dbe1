from functools import cached_property

from github.Repository import Repository as Remote

from agent.hosts.github.connection import Action, Connection
from agent.hosts.github.errors import NotFound

# The API reports the maintain role as `write`, and the triage role, which can apply labels, as `read`.
_MAY_PUSH = {"admin", "write"}


class Accounts:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._writers: dict[str, bool] = {}

    @cached_property
    def own_login(self) -> str:
        """Whose name the token writes under. REST tells that to people only; GraphQL tells Apps too."""

        def ask(remote: Remote) -> str:
            _, answer = remote.requester.graphql_query("query { viewer { login } }", {})
            return str(answer["data"]["viewer"]["login"])

        return self._connection.call(Action("learn whose token this is", "metadata: read"), ask)

    def can_write(self, login: str) -> bool:
        if login not in self._writers:
            try:
                permission = self._connection.call(
                    Action(f"check the access of {login}", "metadata: read"),
                    lambda remote: remote.get_collaborator_permission(login),
                )
            except NotFound:
                permission = "none"
            self._writers[login] = permission in _MAY_PUSH
        return self._writers[login]
