"""Sends a request to its role's model, or to the next one when that refuses or keeps failing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from agent.config.models import ModelKeys
from agent.errors import BadSettings, DarnerError, ServiceFailed
from agent.journal.events import Notice
from agent.journal.log import Journal
from agent.llm.endpoint import RequestFailed
from agent.llm.model import THINKING, Message, Model, ModelRequest, Reply, Role
from agent.llm.roles import models_for


@dataclass(frozen=True)
class _Author:
    """The model that a conversation is with, and the message from which on the thinking in it is that model's own."""

    name: str
    since: int


@dataclass
class Fallback:
    model_named: Callable[[str], Model]
    settings: ModelKeys
    journal: Journal
    _authors: dict[str, _Author] = field(default_factory=dict)

    def complete(self, request: ModelRequest) -> Reply:
        chain = models_for(self.settings, request.role)
        current = self._authors.get(request.conversation) if request.turn else None
        failures: dict[str, RequestFailed] = {}
        refusal: Reply | None = None
        # A conversation stays with the model that it moved to, where its cache and its thinking are.
        for name in sorted(chain, key=lambda name: current is None or name != current.name):
            # A resumed conversation has no known author, so it too goes on without its earlier thinking.
            author = current if current and current.name == name else _Author(name, len(request.messages))
            try:
                reply = self.model_named(name).complete(
                    replace(request, messages=_without_thinking(request.messages, author.since))
                )
            except RequestFailed as failure:
                failures[name] = failure
                if _is_final(failure, own=name == chain[0]):
                    break
            else:
                if reply.stop_reason == "refusal":
                    refusal, failures[name] = reply, RequestFailed(f"it refused ({reply.refusal})", "rejected")
                    continue
                self._authors[request.conversation] = author
                if failures:
                    text = f"{name} took over as the {request.role}. {_listed(failures)}"
                    self.journal.append(Notice(topic="fallback", text=text, warning=True))
                return reply
        if refusal:
            return replace(refusal, refusal=_listed(failures))
        raise _ending(request.role, chain[0], failures)


def _without_thinking(messages: Sequence[Message], before: int) -> list[Message]:
    earlier = [m | {"content": [b for b in m["content"] if b["type"] not in THINKING]} for m in messages[:before]]
    return [*earlier, *messages[before:]]


def _is_final(failure: RequestFailed, *, own: bool) -> bool:
    """Tell whether no other model should be tried.

    All models share one address and one key, and a fallback must not hide a mistake in the settings.
    """
    return failure.cause in ("unreachable", "credentials") or (own and failure.cause != "passing")


def _ending(role: Role, own: str, failures: dict[str, RequestFailed]) -> DarnerError:
    name, last = list(failures.items())[-1]
    if last.cause == "credentials":
        return BadSettings(str(last))
    if last.cause == "unreachable":
        return ServiceFailed(str(last))
    if name == own and last.cause == "model":
        return not_offered(role, own, last)
    if name == own and last.cause == "rejected":
        return ServiceFailed(f"The service rejected the {role}'s request to {own}: {last}.")
    return ServiceFailed(f"No model answered for the {role}, retries included. {_listed(failures)} Try again later.")


def not_offered(role: Role, model: str, failure: RequestFailed) -> BadSettings:
    setting = "reviewer_model" if role == "tester" else f"{role}_model"
    return BadSettings(f"The service does not offer the model {model} ({failure}). Set `{setting}` to one it does.")


def _listed(failures: dict[str, RequestFailed]) -> str:
    return " ".join(f"{name}: {failure}." for name, failure in failures.items())
