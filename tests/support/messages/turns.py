"""What a script is made of: replies and faults."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Turn:
    content: tuple
    stop_reason: str | None = None
    # Counts to report in place of the simulated ones, such as {"output_tokens": 9000}.
    usage: dict | None = None

    def using(self, **usage):
        return replace(self, usage=usage)


@dataclass(frozen=True)
class Fault:
    kind: str
    status: int = 200
    message: str = ""
    retry_after: str | None = "0"
    seconds: float = 0


def say(text):
    return Turn(({"type": "text", "text": text},))


def call(tool_name, /, **arguments):
    return Turn(({"type": "tool_use", "name": tool_name, "input": arguments},))


def calls(*turns):
    """Several calls, and perhaps text, in one reply."""
    return Turn(tuple(block for turn in turns for block in turn.content))


def stopped(stop_reason, *turns):
    return replace(calls(*turns), stop_reason=stop_reason)


def status(code, message="Something went wrong", retry_after="0"):
    return Fault("status", code, message, retry_after)


def rate_limited(retry_after="0"):
    return status(429, "This request would exceed your rate limit", retry_after)


def overloaded():
    return status(529, "Overloaded")


def silence(seconds=2):
    """No answer, then a closed connection. It is a time-out if `model_timeout_seconds` is shorter."""
    return Fault("silence", seconds=seconds)


def hang_up():
    """The request is taken, and its answer lost."""
    return silence(0)


def cut():
    """The connection drops in the middle of a reply."""
    return Fault("cut")


def stream_error():
    """An overload in the middle of a reply."""
    return Fault("stream_error")


def early_end():
    """A well-formed response that ends before the reply does."""
    return Fault("early_end")


def endless():
    """A reply that starts, then only pings, until the client or the server leaves."""
    return Fault("endless")


# Every fault that a retry fixes, for sweeps.
FAULTS = {
    "500": status(500),
    "503": status(503),
    "429": rate_limited(),
    "529": overloaded(),
    "time-out": silence(),
    "answer lost": hang_up(),
    "cut": cut(),
    "mid-stream error": stream_error(),
    "early end": early_end(),
}
