"""A conversation only grows: the API binds thinking to what came before it, and the cache needs the same prefix."""

from collections.abc import Sequence

from agent.errors import BadInput
from agent.llm.model import Block, Message, Reply, Request, Role, ToolSpec
from agent.pipeline.run import Run


class Conversation:
    def __init__(
        self, run: Run, name: str, role: Role, system: str, tools: Sequence[ToolSpec], *, turns_done: int = 0
    ) -> None:
        self.name = name
        self.messages: list[Message] = []
        self._model = run.model
        self._role = role
        self._system = system
        self._tools = tools
        self._recorded = run.recorded.of(name)
        if len(self._recorded) < turns_done:
            raise BadInput(f"The journal lacks turns of the conversation '{name}', so this run cannot be resumed.")
        for _ in range(turns_done):
            self.send([])

    def send(self, content: list[Block]) -> Reply:
        """A reply that was paid for before an interruption is used again, with the message that it answered."""
        turn = len(self.messages) // 2
        if turn < len(self._recorded):
            paid = self._recorded[turn]
            content, reply = paid.sent, Reply(paid.reply, paid.stop_reason, paid.usage, paid.model)
        else:
            messages = [*self.messages, {"role": "user", "content": content}]
            reply = self._model.complete(Request(self._role, self.name, self._system, self._tools, messages))
        self.messages += [{"role": "user", "content": content}, {"role": "assistant", "content": reply.content}]
        return reply


def text_block(text: str) -> Block:
    return {"type": "text", "text": text}
