"""The interface between Darner's own rules and the SDK."""

from collections.abc import Generator
from typing import Any, Literal, Protocol

from agent.errors import ServiceFailed

Json = dict[str, Any]

Cause = Literal[
    "passing",  # an overload, a rate limit, a broken stream: worth another try
    "unreachable",  # no connection could be made
    "credentials",  # refused, or out of credit
    "model",  # unknown, or not open to this account
    "too_long",  # the prompt does not fit the context window
    "rejected",  # the request itself
]


class RequestFailed(ServiceFailed):
    def __init__(self, message: str, cause: Cause, *, billable: bool = False, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.cause = cause
        # Whether the model may have started on it.
        self.billable = billable
        self.retry_after = retry_after


class Endpoint(Protocol):
    """Takes request bodies of the Messages API. Raises RequestFailed, and never retries."""

    def stream(self, body: Json) -> Generator[Json, None, None]: ...

    def count_tokens(self, body: Json) -> int: ...
