"""Tries a call to GitHub, Jira or a git remote again after a transient fault."""

import random
import time
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")
E = TypeVar("E", bound=Exception)


def retry(
    attempt: Callable[[], T],
    faults: tuple[type[E], ...],
    pauses: Iterable[float],
    wait_after: Callable[[E, float | None], float],
) -> T:
    """What `attempt` returns, once it raises none of `faults`.

    `wait_after` gets each fault and the next pause, or None when none is left. It returns the seconds to wait, or
    raises to give up. Pauses are spread, so that parallel jobs do not return together.
    """
    remaining = (pause * random.uniform(0.75, 1.25) for pause in pauses)
    while True:
        try:
            return attempt()
        except faults as fault:
            time.sleep(wait_after(fault, next(remaining, None)))
