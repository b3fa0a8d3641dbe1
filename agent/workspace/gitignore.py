"""Applies `.gitignore` files without git."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from pathspec import GitIgnoreSpec

# Each wildcard multiplies the time that a pattern can take.
_MOST_WILDCARDS = 6


@dataclass(frozen=True)
class IgnoreRules:
    """The rules in force in one folder. They are read when a path is first asked about."""

    folder: str
    read: Callable[[], bytes]
    outer: "IgnoreRules | None" = None

    def ignore(self, path: str) -> bool:
        verdict = self._spec.check_file(path.removeprefix(self.folder)).include
        return verdict if verdict is not None else bool(self.outer and self.outer.ignore(path))

    @cached_property
    def _spec(self) -> GitIgnoreSpec:
        return _parse(self.read())


@lru_cache(maxsize=256)
def _parse(text: bytes) -> GitIgnoreSpec:
    lines = os.fsdecode(text).removeprefix("\ufeff").splitlines()
    return GitIgnoreSpec.from_lines(filter(_is_pattern, lines), backend="simple")


def _is_pattern(line: str) -> bool:
    """Whether a line can be used. git too passes over one that it cannot read."""
    try:
        GitIgnoreSpec.from_lines([line], backend="simple")
    except (ValueError, re.error):
        return False
    return len(re.findall(r"\*+", line)) <= _MOST_WILDCARDS
