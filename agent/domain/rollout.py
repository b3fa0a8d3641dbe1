"""How far Darner may go with a task, which can depend on the files that it turns out to touch."""

from collections.abc import Iterable
from typing import Literal

from agent.domain.record import Record

Rollout = Literal["explain", "plan", "shadow", "pr"]

# From the one that publishes least.
_BY_CAUTION: tuple[Rollout, ...] = ("shadow", "explain", "plan", "pr")


class PathRules(Record):
    # Patterns as in `.gitignore`. The last that matches a path decides.
    paths: dict[str, Rollout] = {}
    otherwise: Rollout = "pr"

    @property
    def possible(self) -> list[Rollout]:
        return [self.otherwise, *self.paths.values()]

    def named_for(self, path: str) -> Rollout | None:
        from gates.policy import path_matcher

        matching = (rollout for pattern, rollout in reversed(self.paths.items()) if path_matcher([pattern])(path))
        return next(matching, None)

    def for_paths(self, paths: Iterable[str]) -> Rollout:
        return most_cautious([self.named_for(path) or self.otherwise for path in paths] or [self.otherwise])


def most_cautious(rollouts: Iterable[Rollout]) -> Rollout:
    return min(rollouts, key=_BY_CAUTION.index)


def boldest(rollouts: Iterable[Rollout]) -> Rollout:
    return max(rollouts, key=_BY_CAUTION.index)
