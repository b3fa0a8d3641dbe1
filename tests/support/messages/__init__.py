"""A stand-in for the Messages API on loopback, which enforces the API's rules and can fail.

    with MessagesServer([call("read_file", path="a.py"), overloaded(), say("Done.")]) as server:
        run(environ=server.environ)

A script is a list of turns, or a callable that gets an `Asked` (the request's body) and returns a turn. A fault can
stand in for a turn, or be given for the Nth request (`faults={3: cut()}`), which uses up no turn of a list.
Error statuses say `retry-after: 0`; with the settings in `INSTANT` no other wait is left.
"""

from tests.support.messages.asked import Asked
from tests.support.messages.server import KEY, MessagesServer
from tests.support.messages.turns import (
    FAULTS,
    Fault,
    Turn,
    call,
    calls,
    cut,
    early_end,
    endless,
    hang_up,
    overloaded,
    rate_limited,
    say,
    silence,
    status,
    stopped,
    stream_error,
)

INSTANT = {"model_backoff_seconds": 0}

__all__ = [
    "FAULTS", "INSTANT", "KEY", "Asked", "Fault", "MessagesServer", "Turn", "call", "calls", "cut", "early_end",
    "endless", "hang_up", "overloaded", "rate_limited", "say", "silence", "status", "stopped", "stream_error",
]  # fmt: skip
