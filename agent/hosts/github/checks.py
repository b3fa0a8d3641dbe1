from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from github.Repository import Repository as Remote

from agent.hosts.github.connection import Action, Connection

# The most that one request takes. Further requests add to a check, so one that is repeated would show them twice.
MAX_ANNOTATIONS = 50


@dataclass(frozen=True)
class Annotation:
    path: str
    line: int
    level: Literal["notice", "warning", "failure"]
    title: str
    message: str


@dataclass(frozen=True)
class CheckRun:
    name: str
    commit: str
    # Tells this run's check from earlier ones on the same commit.
    external_id: str
    passed: bool
    title: str
    summary: str
    annotations: Sequence[Annotation]


class Checks:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def create(self, check: CheckRun) -> str:
        """Returns the address of the check's page."""

        def create(remote: Remote) -> str:
            return remote.create_check_run(
                check.name,
                check.commit,
                external_id=check.external_id,
                conclusion="success" if check.passed else "failure",
                output=self._connection.redactor.data(_output(check)),
            ).html_url

        def find(remote: Remote) -> str | None:
            runs = remote.get_commit(check.commit).get_check_runs(check_name=check.name)
            return next((run.html_url for run in runs if run.external_id == check.external_id), None)

        return self._connection.create(Action("create a check", "checks: write"), create, find)


def _output(check: CheckRun) -> dict[str, Any]:
    annotations = [
        {
            "path": annotation.path,
            "start_line": annotation.line,
            "end_line": annotation.line,
            "annotation_level": annotation.level,
            "title": annotation.title,
            "message": annotation.message,
        }
        for annotation in check.annotations[:MAX_ANNOTATIONS]
    ]
    return {"title": check.title, "summary": check.summary, "annotations": annotations}
