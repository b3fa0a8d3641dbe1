"""Turns a model's reply into a journal event."""

from agent.journal.events import ModelCalled
from agent.llm.model import Reply, Request


def model_called(request: Request, reply: Reply, seconds: float) -> ModelCalled:
    """Make the journal's record of one turn, with only what is new in the conversation."""
    first = request.turn == 0
    return ModelCalled(
        role=request.role,
        conversation=request.conversation,
        turn=request.turn,
        model=reply.model,
        system=request.system if first else "",
        tools=[tool.name for tool in request.tools] if first else [],
        sent=request.messages[-1]["content"],
        reply=reply.content,
        stop_reason=reply.stop_reason,
        usage=reply.usage,
        cost_usd=reply.cost_usd,
        seconds=seconds,
    )
