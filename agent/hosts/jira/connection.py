"""Requests to Jira that survive faults and never do the same thing twice."""

import base64
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus
from itertools import count
from typing import Any

import requests

from agent.errors import BadInput, BadSettings, DarnerError, ServiceFailed
from agent.retry import retry
from agent.safety.redaction import Redactor

_ADDRESS = re.compile(r"(https://[\w.-]+|http://(localhost|127\.0\.0\.1))(:\d{1,5})?(/[\w./-]*)?")
_LONGEST_WAIT = 60


class NoSuchTicket(BadInput):
    """It does not exist, or the account may not see it."""


@dataclass(frozen=True)
class JiraConnection:
    url: str
    authorization: str = field(repr=False)
    # Cloud has version 3, whose texts are documents. Data Center has version 2, whose texts are wiki markup.
    version: int
    redactor: Redactor
    timeout: float = 30
    # Seconds before each retry.
    pauses: tuple[float, ...] = (1, 2, 4, 8)

    def call(
        self, doing: str, method: str, path: str, body: object = None, *, done: Callable[[], bool] = lambda: False
    ) -> Any:
        """Before a write is repeated, `done` says whether the try whose answer was lost has done it."""
        tries = count()

        def attempt() -> Any:
            if next(tries) and done():
                return None
            response = self._send(method, path, body)
            if _is_transient(response.status_code):
                raise requests.HTTPError(response=response)
            if response.status_code >= HTTPStatus.MULTIPLE_CHOICES:
                raise self._refusal(doing, response)
            return response.json() if response.content else None

        return retry(attempt, (requests.RequestException,), self.pauses, partial(self._pause_after, doing))

    def _pause_after(self, doing: str, fault: requests.RequestException, pause: float | None) -> float:
        asked = ""
        if isinstance(fault, requests.HTTPError):
            symptom, asked = f"answered {fault.response.status_code}", fault.response.headers.get("retry-after", "")
        elif isinstance(fault, requests.JSONDecodeError):
            symptom = "sent an answer that is not JSON"
        else:
            symptom = "did not answer in time" if isinstance(fault, requests.Timeout) else "could not be reached"
        if pause is not None and (wait := int(asked) if asked.isdecimal() else pause) <= _LONGEST_WAIT:
            return wait
        raise ServiceFailed(f"Could not {doing}: Jira at {self.url} {symptom}. Check JIRA_BASE_URL, then try again.")

    def _send(self, method: str, path: str, body: object) -> requests.Response:
        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers["Authorization"] = self.authorization
            return request

        return requests.request(
            method,
            f"{self.url}/rest/api/{self.version}/{path}",
            json=self.redactor.data(body),
            headers={"Accept": "application/json", "User-Agent": "darner"},
            # As a plain header, a .netrc file would replace it.
            auth=sign,
            timeout=self.timeout,
            allow_redirects=False,
        )

    def _refusal(self, doing: str, response: requests.Response) -> DarnerError:
        opening = f"Could not {doing}: {self.redactor.text(_reason(response))}."
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            return BadSettings(
                f"{opening} JIRA_API_TOKEN is wrong or has expired. Jira Cloud needs JIRA_USER_EMAIL too."
            )
        if response.status_code == HTTPStatus.NOT_FOUND:
            return NoSuchTicket(f"{opening} Check the key, the token, and that its account may browse the project.")
        if response.status_code < HTTPStatus.BAD_REQUEST:
            return BadSettings(f"{opening} That is a redirect: set JIRA_BASE_URL to the address that Jira really has.")
        return ServiceFailed(opening)


def connect(environ: Mapping[str, str]) -> JiraConnection:
    url, email, token = (environ.get(f"JIRA_{name}", "").strip() for name in ("BASE_URL", "USER_EMAIL", "API_TOKEN"))
    if not (url and token):
        raise BadSettings("To read a ticket, set JIRA_BASE_URL and JIRA_API_TOKEN, and for Jira Cloud JIRA_USER_EMAIL.")
    if not _ADDRESS.fullmatch(url):
        raise BadSettings("JIRA_BASE_URL must be an address such as https://example.atlassian.net.")
    if not re.fullmatch(r"[!-~]+", token):
        raise BadSettings("JIRA_API_TOKEN is not a token: it holds spaces or special characters.")
    authorization = "Basic " + base64.b64encode(f"{email}:{token}".encode()).decode() if email else f"Bearer {token}"
    return JiraConnection(url.rstrip("/"), authorization, 3 if email else 2, Redactor.from_environ(environ))


def _is_transient(status: int) -> bool:
    return status == HTTPStatus.TOO_MANY_REQUESTS or status >= HTTPStatus.INTERNAL_SERVER_ERROR


def _reason(response: requests.Response) -> str:
    try:
        data = response.json()
        messages = [*data.get("errorMessages", []), *data.get("errors", {}).values()]
    except (ValueError, AttributeError, TypeError):
        messages = []
    return "; ".join(str(each).rstrip(".") for each in messages)[:500] or f"Jira answered {response.status_code}"
