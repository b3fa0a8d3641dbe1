"""Situations that end a command with a message instead of a traceback.

Each message says what happened, where, and what to do next.
"""

from gates.errors import MACHINE_FAULTS
from gates.errors import BadInput as BadInput
from gates.errors import DarnerError as DarnerError
from gates.errors import file_error as file_error


class LimitReached(DarnerError):
    """The next step would pass the cap on dollars, turns or minutes."""

    exit_code = 1


class Cancelled(DarnerError):
    """A person or the runner stopped the run."""

    exit_code = 1


class BadSettings(BadInput):
    """A wrong key or value in the settings file, an input or a flag."""


class ServiceFailed(DarnerError):
    """The model's API, GitHub or Jira did not answer usefully, retries included."""


class SandboxFailed(DarnerError):
    """Isolation could not be had, or the sandbox itself broke. A command that fails inside it is not this."""


def explain(error: BaseException, *, debug_advice: str = "Set DARNER_DEBUG=1 to see where.") -> DarnerError:
    """Word any exception for a person. One that is neither Darner's own nor the machine's fault is a bug."""
    if isinstance(error, DarnerError):
        return error
    if isinstance(error, OSError) and error.errno in MACHINE_FAULTS:
        return file_error(f"use {error.filename}" if error.filename else "continue", error)
    return DarnerError(f"Unexpected {type(error).__name__}: {error}. This is a bug in Darner. {debug_advice}")
