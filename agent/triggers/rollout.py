"""How far a task may go, from the settings, its labels and the command that started it."""

from collections.abc import Iterable
from typing import get_args

from agent.config.settings import Settings
from agent.domain.rollout import PathRules, Rollout, boldest, most_cautious
from agent.domain.task import Task


def rollout_labels(settings: Settings) -> dict[str, Rollout]:
    """Map lower-case label names to rollouts: `agent:plan` and its like, and those that the settings name."""
    built_in = {f"{settings.label}:{rollout}": rollout for rollout in get_args(Rollout)}
    return {name.lower(): rollout for name, rollout in (built_in | settings.rollout_labels).items()}


def under_rollout(task: Task, settings: Settings, asked: Iterable[Rollout | None] = ()) -> Task:
    """Set the task's rollout.

    What is asked for takes the place of the default. Rules for paths can still hold the task back.
    """
    chosen = [rollout for rollout in asked if rollout]
    rules = PathRules(paths=settings.rollout_paths, otherwise=most_cautious(chosen) if chosen else settings.rollout)
    furthest = most_cautious([task.rollout, *chosen, boldest(rules.possible)])
    return task.model_copy(update={"rollout": furthest, "path_rules": rules})


def is_bolder(rollout: Rollout, than: Rollout) -> bool:
    return most_cautious([rollout, than]) != rollout
