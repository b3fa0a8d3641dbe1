"""The caps on dollars, turns and minutes that all roles, retries and threads of a run share."""

import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from agent.config.models import ModelKeys
from agent.domain.usage import Usage
from agent.errors import Cancelled, LimitReached
from agent.journal.events import Entry, ModelCalled, ModelFailed, RunStarted, is_turn
from agent.llm.model import Role

# The tester is optional. It has turns of its own and this share of the dollars, and never takes the run's last ones.
TESTER_SHARE = 1 / 3
REVIEW_SHARE = 0.15
# How long a wait goes on before it looks at the clock again.
POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Spent:
    cost_usd: float = 0.0
    turns: int = 0
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0.0
    # The part of `cost_usd` that was the tester's.
    tester_usd: float = 0.0


NOTHING = Spent()


@dataclass(frozen=True, eq=False)
class Hold:
    """Money and one turn, set aside for a request in flight."""

    usd: float
    role: Role = "coder"

    @property
    def takes_turn(self) -> bool:
        return self.role != "tester"


class Budget:
    """A request first holds the most that it can cost, and is settled at what it did cost. Thread-safe."""

    def __init__(
        self, settings: ModelKeys, *, spent: Spent = NOTHING, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.clock = clock
        self._limits = settings
        self._started = clock() - spent.seconds
        self._cost, self._turns, self._usage = spent.cost_usd, spent.turns, spent.usage
        self._tester_usd = spent.tester_usd
        self._kept_seconds = 0.0
        self._holds: set[Hold] = set()
        self._changed = threading.Condition()
        self._cancelled = threading.Event()

    @property
    def spent(self) -> Spent:
        with self._changed:
            return Spent(self._cost, self._turns, self._usage, self.clock() - self._started, self._tester_usd)

    @property
    def seconds_left(self) -> float:
        """Return the seconds to the hard limit, including those that `keep_seconds` has set aside."""
        return max(0.0, self._limits.max_minutes * 60 - (self.clock() - self._started))

    @property
    def model_seconds_left(self) -> float:
        return max(0.0, self.seconds_left - self._kept_seconds)

    @property
    def usd_left(self) -> float:
        return self._limits.max_cost_usd - self._cost

    def usd_left_for(self, role: Role) -> float:
        if role != "tester":
            return self.usd_left
        cap = self._limits.max_cost_usd
        return min(cap * TESTER_SHARE - self._tester_usd, self.usd_left - cap * REVIEW_SHARE)

    def keep_seconds(self, seconds: float) -> None:
        """Make model calls stop this long before the hard limit."""
        self._kept_seconds = seconds

    def release_seconds(self, down_to: float = 0) -> None:
        """Give model calls the time that was kept, but for `down_to`."""
        self._kept_seconds = min(self._kept_seconds, down_to)

    def cancel(self) -> None:
        """End the model calls of every thread, with Cancelled."""
        self._cancelled.set()

    def check(self) -> None:
        """Raise LimitReached if no further request is possible."""
        self.check_time()
        if self._turns >= self._limits.max_turns:
            raise LimitReached(f"All {self._limits.max_turns} turns are used. Raise `max_turns` to allow more.")
        if self.usd_left <= 0:
            raise self._out_of_money()

    def check_time(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled("The run was cancelled.")
        if self.seconds_left <= self._kept_seconds:
            kept = f", but for {self._kept_seconds:.0f} s kept for the proof" if self._kept_seconds else ""
            raise LimitReached(
                f"The {self._limits.max_minutes:g} minutes are used{kept}. Raise `max_minutes` to allow more."
            )

    def sleep(self, seconds: float) -> None:
        """Wait, but not past a cancellation or the time that model calls have."""
        self._cancelled.wait(min(seconds, self.model_seconds_left))
        self.check_time()

    def hold(self, least: float, most: float, *, ample: float | None = None, role: Role = "coder") -> Hold:
        """Set aside `most`, or all that is left if that is at least `least`.

        Beside other requests, one takes half of what is free, and no less than `ample`. If even that is not free, it
        waits for them, since they usually cost far less than they hold.
        """
        ample = most if ample is None else min(ample, most)
        with self._changed:
            while True:
                self.check()
                left = self.usd_left_for(role)
                if left < least <= self.usd_left:
                    raise LimitReached("The tester has used its share of `max_cost_usd`.")
                if left < least:
                    raise self._out_of_money(f", and the next request could cost ${least:.2f}")
                free = self.usd_left - sum(hold.usd for hold in self._holds)
                wanted = min(most, left, max(ample, free / 2) if self._holds else most)
                turns = self._turns + sum(hold.takes_turn for hold in self._holds)
                if not self._holds or (turns < self._limits.max_turns and free >= wanted):
                    hold = Hold(wanted, role)
                    self._holds.add(hold)
                    return hold
                self._changed.wait(POLL_SECONDS)

    def settle(self, hold: Hold, cost_usd: float, usage: Usage, *, answered: bool) -> None:
        """Release a hold and count what the request cost. An unanswered request costs money, but no turn."""
        with self._changed:
            self._holds.remove(hold)
            self._cost += cost_usd
            self._usage += usage
            self._turns += answered and hold.takes_turn
            self._tester_usd += cost_usd if hold.role == "tester" else 0
            self._changed.notify_all()

    def _out_of_money(self, detail: str = "") -> LimitReached:
        return LimitReached(
            f"${self._cost:.2f} of ${self._limits.max_cost_usd:.2f} is spent{detail}. "
            "Raise `max_cost_usd` to allow more."
        )


def spent_in(entries: Iterable[Entry]) -> Spent:
    """Sum what a journal's run has used, leaving out the time between an interruption and its resumption."""
    cost, turns, usage, seconds, tester_usd = 0.0, 0, Usage(), 0.0, 0.0
    previous: float | None = None
    for entry in entries:
        event = entry.event
        if previous is not None and not isinstance(event, RunStarted):
            seconds += max(0.0, entry.at - previous)
        previous = entry.at
        if isinstance(event, ModelCalled | ModelFailed):
            cost += event.cost_usd
            usage += event.usage
            turns += is_turn(event)
            tester_usd += event.cost_usd if event.role == "tester" else 0
    return Spent(cost, turns, usage, seconds, tester_usd)
