"""The caller's side of a model: a conversation that only grows."""

from agent.config.models import ModelKeys
from agent.journal.log import Journal
from agent.llm.budget import Budget
from agent.llm.connect import connect
from agent.llm.model import ModelRequest, ToolSpec
from agent.safety.redaction import Redactor
from tests.support.messages import INSTANT

READ = ToolSpec("read", "Read a file.", {"type": "object", "properties": {"path": {"type": "string"}}})


class Conversation:
    def __init__(self, model, role="coder", name=None, system="You fix bugs."):
        self.model, self.role, self.name, self.system = model, role, name or role, system
        self.messages, self.calls = [], []

    def send(self, text="Go on."):
        """The text answers each open call, if there are any."""
        results = [{"type": "tool_result", "tool_use_id": call.id, "content": text} for call in self.calls]
        messages = [*self.messages, {"role": "user", "content": results or [{"type": "text", "text": text}]}]
        reply = self.model.complete(ModelRequest(self.role, self.name, self.system, [READ], messages))
        self.messages, self.calls = [*messages, {"role": "assistant", "content": reply.content}], reply.calls
        return reply


class Connected:
    """A real client, with its budget and what it journals."""

    def __init__(self, environ, *, secrets=(), on_text=None, clock=None, **keys):
        self.settings = ModelKeys(**INSTANT | keys)
        self.budget = Budget(self.settings, **({"clock": clock} if clock else {}))
        self.entries = []
        journal, redactor = Journal(listeners=[self.entries.append]), Redactor(secrets)
        self.model = connect(self.settings, environ, self.budget, journal, redactor=redactor, on_text=on_text)

    def talk(self, role="coder", **options):
        return Conversation(self.model, role, **options)

    def events(self, kind):
        return [entry.event for entry in self.entries if entry.event.type == kind]


class Clock:
    now = 0.0

    def __call__(self):
        return self.now
