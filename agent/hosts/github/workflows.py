from urllib.parse import quote

from agent.hosts.github.client import GitHub
from agent.hosts.github.connection import Action

_TIMEOUT = 15


def dispatch_workflow(github: GitHub, file_name: str, branch: str) -> None:
    """It is tried once: nothing tells which run a lost request has started."""
    github.hurried(_TIMEOUT).connection.call(
        Action(f"start the workflow {file_name}", "actions: write"),
        lambda remote: remote.requester.requestJsonAndCheck(
            "POST", f"{remote.url}/actions/workflows/{quote(file_name, safe='')}/dispatches", input={"ref": branch}
        ),
    )
