"""Two wrappers for one model: retry after a transient error, and stop calling a model that keeps failing."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

from agent.config.models import ModelKeys
from agent.llm.budget import Budget
from agent.llm.endpoint import RequestFailed
from agent.llm.model import Model, ModelRequest, Reply

LONGEST_WAIT_SECONDS = 60
REST_SECONDS = 120
# An address that takes no connection is more often wrong than busy, and its user should hear so at once.
_UNREACHABLE_RETRIES = 1
# The run can do without the tester, and should not wait long for it.
_TESTER_RETRIES = 2


@dataclass
class Retrying:
    model: Model
    settings: ModelKeys
    budget: Budget
    _has_answered: bool = False

    def complete(self, request: ModelRequest) -> Reply:
        attempts = count()
        while True:
            try:
                reply = self.model.complete(request)
            except RequestFailed as failure:
                attempt = next(attempts)
                if attempt >= self._retries(failure) or (request.role == "tester" and attempt >= _TESTER_RETRIES):
                    raise
                self.budget.sleep(wait_seconds(attempt, self.settings.model_backoff_seconds, failure.retry_after))
            else:
                self._has_answered = True
                return reply

    def _retries(self, failure: RequestFailed) -> int:
        if failure.cause == "unreachable" and not self._has_answered:
            return min(self.settings.model_retries, _UNREACHABLE_RETRIES)
        return self.settings.model_retries if failure.cause in ("passing", "unreachable") else 0


def wait_seconds(attempt: int, first: float, retry_after: float | None) -> float:
    """Choose the wait before a retry: what the service asks for, or else exponential back-off with jitter."""
    wanted = first * 2.0**attempt * random.uniform(0.75, 1.25) if retry_after is None else retry_after
    return min(wanted, LONGEST_WAIT_SECONDS)


@dataclass
class Breaker:
    """After one request has used up its retries, others fail at once for a while, and so go on to their fallback."""

    model: Model
    clock: Callable[[], float]
    _tripped: tuple[float, RequestFailed] | None = None

    def complete(self, request: ModelRequest) -> Reply:
        if (tripped := self._tripped) and self.clock() < tripped[0]:
            raise RequestFailed(str(tripped[1]), tripped[1].cause)
        try:
            return self.model.complete(request)
        except RequestFailed as failure:
            # The tester gives up early, which is no reason to keep the reviewer from the same model.
            if failure.cause in ("passing", "model") and request.role != "tester":
                self._tripped = (self.clock() + REST_SECONDS, failure)
            raise
