"""What started the workflow, and all that a trigger needs to answer it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from agent.config.settings import Settings
from agent.errors import BadInput, DarnerError
from agent.hosts.github.client import GitHub
from agent.workspace.repository import Repository

Part = TypeVar("Part", bound=BaseModel)


class Ignored(DarnerError):
    """The event is not one to act on. The job succeeds, and says why it did nothing."""

    exit_code = 0


class Declined(Ignored):
    """Someone who may direct Darner asked for what cannot be done. They are told so where they asked."""

    def __init__(self, message: str, number: int) -> None:
        super().__init__(message)
        self.number = number


@dataclass(frozen=True)
class Event:
    name: str
    payload: Mapping[str, Any]

    @property
    def action(self) -> str | None:
        return self.payload.get("action")

    def __str__(self) -> str:
        return f"{self.name}.{self.action}" if self.action else self.name

    def part(self, key: str, kind: type[Part]) -> Part:
        try:
            return kind.model_validate(self.payload.get(key))
        except ValidationError as error:
            raise BadInput(f"The payload of the {self} event has no readable `{key}`.") from error


@dataclass(frozen=True)
class TriggerContext:
    """An event, with the inputs and clients that a trigger needs to make a task of it."""

    event: Event
    # The `task` input.
    text: str
    github: GitHub
    repo: Repository
    settings: Settings
    default_branch: str
    environ: Mapping[str, str] = field(default_factory=dict)
    # The `issue` input.
    issue: str = ""
    # The `pull_request` input.
    pull_request: str = ""


def read_event(environ: Mapping[str, str]) -> Event:
    name, path = environ.get("GITHUB_EVENT_NAME"), environ.get("GITHUB_EVENT_PATH")
    if not (name and path):
        raise BadInput("There is no GitHub event: this entry point is for workflows. In a terminal, use `darner run`.")
    try:
        payload = json.loads(Path(path).read_bytes())
    except (OSError, ValueError) as error:
        raise BadInput(f"Cannot read the event's payload at {path}: {error}.") from error
    if not isinstance(payload, dict):
        raise BadInput(f"The event's payload at {path} is not a JSON object.")
    return Event(name, payload)
