"""One task of a suite, whichever format it was read from."""

import base64
import hashlib
import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PlainSerializer

from agent.domain.record import Record

SUITE_FORMAT = 1

_ENCODED = "base64:"
_COMMIT = r"^[0-9a-f]{7,64}$"


def _from_text(value: object) -> object:
    if isinstance(value, str) and value.startswith(_ENCODED):
        return base64.b64decode(value.removeprefix(_ENCODED), validate=True)
    return value


def _to_text(patch: bytes) -> str:
    try:
        return patch.decode()
    except UnicodeDecodeError:
        return _ENCODED + base64.b64encode(patch).decode()


# Stored as readable text, unless it changes a file that is not UTF-8.
Patch = Annotated[bytes, BeforeValidator(_from_text), PlainSerializer(_to_text)]


class EvalTask(Record):
    """The agent gets `statement` and the tree to start from. Everything else is hidden from it."""

    format: int = SUITE_FORMAT
    id: str = Field(min_length=1, max_length=200)
    source: Literal["history", "run", "swe-bench", "humaneval", "mbpp"] = "history"
    statement: str = Field(pattern=r"\S")

    # The tree to start from: a commit, or these files alone. With neither, it is the HEAD of the task's own checkout.
    base: str | None = Field(default=None, pattern=_COMMIT)
    files: dict[str, str] = {}
    # The commit of the real fix, and the repository's name where the record gives one.
    commit: str | None = Field(default=None, pattern=_COMMIT)
    repository: str | None = None

    # The real fix and the hidden tests. Each applies to the tree to start from.
    patch: Patch = b""
    test_patch: Patch = b""
    fail_to_pass: list[str] = []
    pass_to_pass: list[str] = []
    # Without the fix the tests cannot be imported or compiled, so a solution has to use the fix's names.
    weak: bool = False

    test_command: str | None = None
    build_command: str | None = None
    # For grading alone, because it names the hidden tests.
    grade_command: str | None = None
    # The test files that grading runs. Empty for all.
    test_files: list[str] = []
    grade_seconds: float | None = Field(default=None, gt=0)

    @property
    def slug(self) -> str:
        return slug_of(self.id)


def slug_of(task_id: str) -> str:
    """Make a folder name that no other id shares."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "-", task_id).lstrip("-")[:80]
    return plain if plain == task_id else f"{plain}-{hashlib.sha256(task_id.encode()).hexdigest()[:8]}"
