"""Situations that end a command with a message instead of a traceback.

Each message says what happened, where, and what to do next.
"""

from gates.errors import BadInput as BadInput
from gates.errors import DarnerError as DarnerError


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
