"""An index of the model calls in a journal."""

from collections.abc import Iterable

from agent.journal.events import Entry, ModelCalled


class Requests:
    """The requests that a run has paid for, by conversation. A turn that was repeated counts as it last went."""

    def __init__(self, history: Iterable[Entry] = ()) -> None:
        self._turns: dict[str, list[ModelCalled]] = {}
        for entry in history:
            self.note(entry)

    def note(self, entry: Entry) -> None:
        if isinstance(entry.event, ModelCalled):
            self._turns.setdefault(entry.event.conversation, [])[entry.event.turn :] = [entry.event]

    def of(self, conversation: str) -> list[ModelCalled]:
        return list(self._turns.get(conversation, ()))
