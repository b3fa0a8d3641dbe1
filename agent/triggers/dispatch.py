"""Picks the trigger for an event, and checks who is behind it."""

from typing import Protocol

from agent.domain.task import Task
from agent.hosts.github.records import Account
from agent.triggers import label, task_input
from agent.triggers.access import may_direct
from agent.triggers.event import Ignored, Occasion


class Trigger(Protocol):
    def applies(self, occasion: Occasion) -> bool:
        """Looks at the event only. Nobody's access has been checked yet."""

    def build(self, occasion: Occasion) -> Task: ...


# The first that applies wins.
TRIGGERS: tuple[Trigger, ...] = (
    task_input,
    label,
)


def find_task(occasion: Occasion) -> Task:
    trigger = next((trigger for trigger in TRIGGERS if trigger.applies(occasion)), None)
    if trigger is None:
        raise Ignored(
            f"This {occasion.event} event asks nothing of Darner. It acts on the label "
            f"`{occasion.settings.label}` on an issue, and on the `task` input."
        )
    _require_authority(occasion)
    return trigger.build(occasion)


def _require_authority(occasion: Occasion) -> None:
    # A schedule has no sender. It is part of a workflow file, which takes write access to change.
    if occasion.event.name == "schedule":
        return
    sender = occasion.event.part("sender", Account)
    if not may_direct(sender, occasion.github, occasion.settings):
        lacks = "is a bot that `allowed_bots` does not name" if sender.is_bot else "has no write access"
        raise Ignored(f"Darner did not start, because {sender.login} {lacks}.")
