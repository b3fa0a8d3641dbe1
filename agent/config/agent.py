"""Settings for the agent loop: rounds, permissions and several coders."""

from typing import Literal

from pydantic import Field

from agent.config.section import Section

Tier = Literal["read", "write", "execute", "network"]


class AgentKeys(Section):
    permissions: list[Tier] = ["read", "write", "execute"]
    """The tiers of tools that the model may call. Anything not granted is denied. `network` lets the coder ask for a
    Python or npm package, which Darner fetches from your mirror."""

    shell: bool = True
    """Whether the coder may run commands of its own. With `false`, it can run only the tests and the linter."""

    max_rounds: int = Field(default=3, ge=1)
    """How many candidates may go through proof, gates and review. Objections go back to the coder in between."""

    independent_tests: bool | None = None
    """Whether the reviewer's model writes tests from the task, without sight of the change. A run does that unless this
    is `false`. The mode `verify` calls a model only if it is `true`."""

    attempts: int = Field(default=1, ge=1, le=16)
    """How many independent candidates to make. They share the run's limits, and the reviewer chooses among them."""

    workers: int = Field(default=1, ge=1, le=16)
    """Above 1, the planner may split a task into subtasks, and this many coders work on them at a time."""

    context_tokens: int = Field(default=160_000, ge=8_000)
    """The budget for one conversation, or the model's context window if that is smaller."""

    compact_at: float = Field(default=0.75, gt=0.1, le=0.95)
    """The share of `context_tokens` at which a new conversation starts from a summary."""
