"""Recorded turns in place of a model. They count as turns and cost nothing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from agent.domain.usage import Usage
from agent.errors import BadInput
from agent.journal.events import Entry, ModelCalled
from agent.journal.log import Journal
from agent.llm.budget import Budget
from agent.llm.metered import model_called
from agent.llm.model import Block, Model, ModelRequest, Reply, sendable

REPLAYED = "replay"

# By conversation, then by turn: a reply's content, or the whole reply where its stop reason and usage matter.
Replies = Mapping[str, Sequence[list[Block] | Reply]]


def replay(replies: Replies, budget: Budget, journal: Journal) -> Model:
    return _Replay(replies, budget, journal)


def recorded_replies(entries: Iterable[Entry]) -> dict[str, list[Reply]]:
    """Collect a journal's replies by conversation. Of a turn that a resumed run repeated, the last one counts."""
    replies: dict[str, list[Reply]] = {}
    for entry in entries:
        if isinstance(event := entry.event, ModelCalled):
            turns = replies.setdefault(event.conversation, [])
            turns[event.turn :] = [Reply(event.reply, event.stop_reason, event.usage, event.model)]
    return replies


@dataclass(frozen=True)
class _Replay:
    replies: Replies
    budget: Budget
    journal: Journal

    def complete(self, request: ModelRequest) -> Reply:
        self.budget.check()
        turns = self.replies.get(request.conversation, ())
        if request.turn >= len(turns):
            raise BadInput(
                f"The recording has no turn {request.turn + 1} of the conversation '{request.conversation}': this run "
                "took another path. Replay it from the same commit, with the same settings and toolchain."
            )
        reply = _as_reply(turns[request.turn])
        self.budget.settle(self.budget.hold(0, 0, role=request.role), 0, reply.usage, answered=True)
        self.journal.append(model_called(request, reply, seconds=0))
        return reply


def _as_reply(turn: list[Block] | Reply) -> Reply:
    if isinstance(turn, Reply):
        return Reply(turn.content, turn.stop_reason, turn.usage, REPLAYED)
    stop_reason = "tool_use" if any(block["type"] == "tool_use" for block in turn) else "end_turn"
    return Reply(sendable(turn, stop_reason), stop_reason, Usage(), REPLAYED)
