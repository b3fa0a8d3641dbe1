"""Calls to GitHub that survive faults and never do the same thing twice.

PyGithub's own retry is off: it repeats a POST whose answer was lost, which posts a comment again.
"""

import itertools
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from http import HTTPStatus
from typing import Any, TypeVar

import requests
from github import Auth, Github, GithubException, RateLimitExceededException
from github.Repository import Repository as Remote

from agent.errors import DarnerError
from agent.hosts.github.errors import BadToken, NotFound, NotPermitted, RateLimited, Refused, Unreachable
from agent.retry import retry
from agent.safety.redaction import Redactor

T = TypeVar("T")

_PAGE_SIZE = 100
# What GitHub asks for when a rate limit names no time.
_RATE_LIMIT_SECONDS = 60
# The last two come of an answer that is not the JSON it should be, such as a proxy's error page.
_FAULTS = (GithubException, requests.RequestException, ValueError, TypeError)


@dataclass(frozen=True)
class RetryPolicy:
    timeout: int = 30
    # Seconds before each retry.
    pauses: tuple[float, ...] = (1, 2, 4, 8)
    longest_rate_limit_wait: float = 180


@dataclass(frozen=True)
class Action:
    """What a call does, and the permission that it needs, for the message when it fails."""

    doing: str
    needs: str


class Connection:
    def __init__(self, api_url: str, token: str, repository: str, redactor: Redactor, patience: RetryPolicy) -> None:
        self.api_url = api_url
        self.token = token
        self.repository = repository
        self.redactor = redactor
        self.patience = patience
        self._local = threading.local()

    def call(self, action: Action, request: Callable[[Remote], T]) -> T:
        """For reads, and for writes that do no harm when repeated. `request` returns plain data, nothing lazy."""
        return retry(lambda: request(self._remote()), _FAULTS, self.patience.pauses, partial(self._pause_after, action))

    def create(self, action: Action, request: Callable[[Remote], T], find: Callable[[Remote], T | None]) -> T:
        """For writes that must happen once. Before each retry, `find` looks for what an earlier try has made."""
        tried = False

        def once(remote: Remote) -> T:
            nonlocal tried
            if tried and (found := find(remote)) is not None:
                return found
            tried = True
            return request(remote)

        return self.call(action, once)

    def _remote(self) -> Remote:
        # A PyGithub client keeps the request in flight on itself, so each thread has its own.
        if not hasattr(self._local, "remote"):
            self._local.remote = Github(
                auth=Auth.Token(self.token),
                base_url=self.api_url,
                timeout=self.patience.timeout,
                user_agent="darner",
                per_page=_PAGE_SIZE,
                retry=None,
                seconds_between_requests=None,
                seconds_between_writes=None,
                lazy=True,
            ).get_repo(self.repository)
        remote: Remote = self._local.remote
        return remote

    def _pause_after(self, action: Action, fault: Exception, pause: float | None) -> float:
        """How long to wait before the next try. Raises if there is to be none."""
        del self._local.remote  # It may have kept a part of the bad answer.
        if isinstance(fault, GithubException):
            if (wait := _rate_limit_wait(fault)) is not None:
                if pause is None or wait > self.patience.longest_rate_limit_wait:
                    until = datetime.fromtimestamp(time.time() + wait, UTC)
                    raise RateLimited(
                        f"GitHub's rate limit did not let Darner {action.doing}. Try again after {until:%H:%M} UTC."
                    ) from fault
                return wait
            if fault.status < HTTPStatus.INTERNAL_SERVER_ERROR:
                raise self._refusal(fault, action) from fault
        if pause is None:
            raise Unreachable(
                f"Could not {action.doing}: GitHub at {self.api_url} {_symptom(fault)}, "
                f"{len(self.patience.pauses) + 1} times. Check GITHUB_API_URL and GitHub's status, then try again."
            ) from fault
        return pause

    def _refusal(self, fault: GithubException, action: Action) -> DarnerError:
        reason = self.redactor.text(_reason(fault))
        opening = f"Could not {action.doing} in {self.repository}: {reason}."
        match fault.status:
            case HTTPStatus.UNAUTHORIZED:
                return BadToken(f"{opening} The GitHub token is wrong or has expired.")
            case HTTPStatus.FORBIDDEN:
                return NotPermitted(f"{opening} The token needs the permission `{action.needs}`.", reason)
            case HTTPStatus.NOT_FOUND | HTTPStatus.GONE:
                return NotFound(f"{opening} If it exists, the token needs the permission `{action.needs}`.", reason)
        return Refused(opening, reason)


def _rate_limit_wait(fault: GithubException) -> float | None:
    if fault.status not in (HTTPStatus.FORBIDDEN, HTTPStatus.TOO_MANY_REQUESTS):
        return None
    headers = fault.headers or {}
    if headers.get("retry-after", "").isdigit():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdigit():
        return max(0.0, int(headers["x-ratelimit-reset"]) + 1 - time.time())
    limited = fault.status == HTTPStatus.TOO_MANY_REQUESTS or isinstance(fault, RateLimitExceededException)
    return _RATE_LIMIT_SECONDS if limited else None


def _reason(fault: GithubException) -> str:
    data = fault.data if isinstance(fault.data, dict) else {}
    details = [error.get("message") if isinstance(error, dict) else error for error in data.get("errors") or []]
    return (
        ": ".join(str(part).rstrip(".") for part in [data.get("message"), *details] if part) or f"HTTP {fault.status}"
    )


def _symptom(fault: Exception) -> str:
    if isinstance(fault, GithubException):
        return f"answered {fault.status}"
    if isinstance(fault, requests.Timeout):
        return "did not answer in time"
    return "could not be reached" if isinstance(fault, requests.RequestException) else "sent an unreadable answer"


def paginate(remote: Remote, path: str, accept: str | None = None, **parameters: str) -> Iterator[Any]:
    """Yield the items of a list below the repository's address. A page is fetched when it is reached.

    They are plain JSON: PyGithub's objects would make a further request for each field that a list leaves out.
    """
    for page in itertools.count(1):
        query = {**parameters, "per_page": _PAGE_SIZE, "page": page}
        _, items = remote.requester.requestJsonAndCheck(
            "GET", f"{remote.url}/{path}", query, {"Accept": accept} if accept else None
        )
        yield from items
        if len(items) < _PAGE_SIZE:
            return


def graphql_node(remote: Remote, query: str, **variables: object) -> Any:
    """What a GraphQL query says of the one object that it asks about."""
    return remote.requester.graphql_query(query, variables)[1]["data"]["node"]
