"""Which parts a plan falls into. Every job of a matrix works this out alike."""

from dataclasses import dataclass

from agent.config.agent import AgentKeys
from agent.domain.plan import Plan, Subtask


@dataclass(frozen=True)
class Part:
    name: str
    # With none, the part is an attempt at the whole task.
    subtask: Subtask | None = None


def parts_of(plan: Plan, settings: AgentKeys) -> list[Part]:
    """Empty if one coder does it all."""
    if settings.workers > 1 and len(plan.subtasks) > 1:
        return [Part(f"subtask-{number}", subtask) for number, subtask in enumerate(plan.subtasks, 1)]
    if settings.attempts > 1:
        return [Part(f"attempt-{number}") for number in range(1, settings.attempts + 1)]
    return []
