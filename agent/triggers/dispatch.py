"""Picks the trigger for an event, and checks who is behind it."""

from typing import Protocol

from agent.domain.task import Task
from agent.hosts.github.records import Account
from agent.triggers import answer, backlog, command, label, task_input, ticket, unasked
from agent.triggers.access import may_direct
from agent.triggers.event import Ignored, TriggerContext
from agent.triggers.rollout import under_rollout


class Trigger(Protocol):
    def applies(self, occasion: TriggerContext) -> bool:
        """Tell from the event alone whether this trigger is meant. Nobody's access has been checked yet."""

    def build(self, occasion: TriggerContext) -> Task: ...


# The first that applies wins.
TRIGGERS: tuple[Trigger, ...] = (
    task_input,
    backlog,
    label,
    command,
    answer,
    ticket,
    unasked,
)
# These decide for themselves who may start them.
SELF_CHECKING: tuple[Trigger, ...] = (answer, unasked)
# Their triggers know of labels and commands, and have settled the rollout.
_WITH_LABELS = ("issue", "review", "jira")


def find_task(occasion: TriggerContext) -> Task:
    trigger = next((trigger for trigger in TRIGGERS if trigger.applies(occasion)), None)
    if trigger is None:
        raise Ignored(
            f"This {occasion.event} event asks nothing of Darner. It acts on the label "
            f"`{occasion.settings.label}` on an issue, on `/darner` in a comment, on requested changes, "
            "on a dispatch with a `ticket`, on red CI, on a push that conflicts with its pull request, "
            "and on the `task` input."
        )
    if trigger not in SELF_CHECKING:
        _require_authority(occasion)
    task = trigger.build(occasion)
    return task if task.origin in _WITH_LABELS or task.round else under_rollout(task, occasion.settings)


def _require_authority(occasion: TriggerContext) -> None:
    # A schedule has no sender. It is part of a workflow file, which takes write access to change.
    if occasion.event.name == "schedule":
        return
    sender = occasion.event.part("sender", Account)
    if not may_direct(sender, occasion.github, occasion.settings):
        lacks = "is a bot that `allowed_bots` does not name" if sender.is_bot else "has no write access"
        raise Ignored(f"Darner did not start, because {sender.login} {lacks}.")
