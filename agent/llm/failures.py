"""Turns whatever the SDK raises into a RequestFailed, which says what to do about it."""

import re

import anthropic
import httpx2
from anthropic.lib.credentials import WorkloadIdentityError

from agent.llm.access import WORKSPACE, Access
from agent.llm.endpoint import Cause, RequestFailed

# The API has no stable code for these, so its words and those of compatible servers have to do.
_TOO_LONG = r"(?i)prompt is too long|input is too long|context (window|length|size|limit)"
_NO_CREDIT = r"(?i)credit balance|usage limits?\b"
_SPENDING_CAP = r"(?i)spend(ing)?[ _](limit|cap)|API usage limits?\b"
_UNKNOWN_MODEL = r"(?i)model identifier is invalid|invalid model|unknown model|access to (the|this) model"
_GATEWAY_TIMEOUT = 504


def classify(error: Exception, access: Access) -> RequestFailed:
    if isinstance(error, anthropic.APIStatusError):
        return _from_status(error, access)
    if no_identity := _among_causes(error, anthropic.RetryableError):
        return RequestFailed(_brief(no_identity), "passing")
    if no_connection := _among_causes(error, httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError):
        where = f"The model's service at {access.address} cannot be reached ({_brief(no_connection) or 'timed out'})"
        return RequestFailed(f"{where}. Check {access.url_variable} and the network.", "unreachable")
    if isinstance(error, WorkloadIdentityError):
        refused = error.status_code in (400, 401, 403, 404)
        return _refused(_brief(error), access) if refused else RequestFailed(_brief(error), "passing")
    if _among_causes(error, httpx2.TimeoutException):
        return RequestFailed("the service stayed silent for `model_timeout_seconds`", "passing", billable=True)
    return RequestFailed(f"the stream broke ({_brief(error.__cause__ or error)})", "passing", billable=True)


def _from_status(error: anthropic.APIStatusError, access: Access) -> RequestFailed:
    status, said = error.status_code, _brief(error.api_message or error.message)
    if status == httpx2.codes.OK:
        return RequestFailed(f"the stream ended with an error: {said}", "passing", billable=True)
    message = f"HTTP {status}: {said}"
    if status < 500 and re.search(_SPENDING_CAP, f"{said} {error.body}"):
        advice = "Waiting will not help: raise the cap with the provider."
        return RequestFailed(
            f"The account of {access.key_variable} is at its spending cap ({message}). {advice}", "credentials"
        )
    if "workspace-id" in said.lower():
        return RequestFailed(f"{message}. Set {WORKSPACE} to a workspace that the key may use.", "credentials")
    cause = _cause(status, said)
    if cause == "credentials":
        return _refused(message, access)
    return RequestFailed(message, cause, billable=status == _GATEWAY_TIMEOUT, retry_after=_retry_after(error.response))


def _cause(status: int, said: str) -> Cause:
    if status in (408, 409, 429, 499) or status >= 500:
        return "passing"
    if status == 413 or re.search(_TOO_LONG, said):
        return "too_long"
    if status == 404 or re.search(_UNKNOWN_MODEL, said):
        return "model"
    return "credentials" if status in (401, 402, 403) or re.search(_NO_CREDIT, said) else "rejected"


def _refused(detail: str, access: Access) -> RequestFailed:
    return RequestFailed(
        f"The model's service at {access.address} refused {access.key_variable} ({detail}). "
        "Check that it is current and that its account has credit.",
        "credentials",
    )


def _retry_after(response: httpx2.Response) -> float | None:
    seconds = response.headers.get("retry-after", "")
    return float(seconds) if re.fullmatch(r"\d+(\.\d+)?", seconds) else None


def _among_causes(error: BaseException | None, *kinds: type[Exception]) -> BaseException | None:
    while error and not isinstance(error, kinds):
        error = error.__cause__
    return error


def _brief(said: object) -> str:
    """Shorten an error to one line, since a proxy may answer with a whole page of HTML."""
    return " ".join(str(said).split())[:300].rstrip(".")
