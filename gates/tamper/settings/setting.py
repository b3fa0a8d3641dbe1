from dataclasses import dataclass
from enum import Enum, auto


class Impact(Enum):
    """How a setting bears on the suite, and so which way a change to it is a loss."""

    INCLUDE = auto()  # Only these paths run.
    EXCLUDE = auto()  # These paths do not run.
    FILTER = auto()  # Picks tests by name or tag, or switches them off.
    LENIENT = auto()  # Lets a failure pass.
    STRICT = auto()  # Makes more things a failure.
    FLOOR = auto()  # The least coverage that passes.
    UNMEASURED = auto()  # These paths do not count towards coverage.
    COMMAND = auto()  # Runs tests.


@dataclass(frozen=True)
class Setting:
    kind: Impact
    key: str
    value: str = ""
    # The language whose tests it steers; empty where that is not known.
    language: str = ""
    path: str = ""
    # The script, target, job or hook whose command holds it; empty for a runner's own configuration.
    task: str = ""
    # The test run that it is an option of: a command, or one of a runner's `projects`.
    run: str = ""
