"""Reads what a caller asks to run: earlier cases, files, folders or a runner's ids."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent.testing.frames import Locator
from agent.testing.report import Case

_SCRIPT = re.compile(r".*\.(?:py|[cm]?[jt]sx?|rb|php|bats|coffee)")
_COMPILED = re.compile(r".*\.(?:go|rs|java|kt|cs|fs)")


@dataclass(frozen=True)
class Target:
    file: str | None = None
    """A file or folder that exists in the tree."""
    owner: str = ""
    """The class, module or package."""
    name: str = ""
    """The test; empty for everything in the file or owner."""


def targets_for(select: Sequence[Case | str], locator: Locator) -> list[Target]:
    """Leaves out what is in a file that this tree does not have."""
    targets = (_of_case(each, locator) if isinstance(each, Case) else _of_text(each, locator) for each in select)
    return list(dict.fromkeys(target for target in targets if target))


def _of_case(case: Case, locator: Locator) -> Target | None:
    path, _, name = case.id.partition("::")
    if _SCRIPT.fullmatch(path) and path == case.file:
        return _of_text(case.id, locator)
    file = locator.find(case.file) if case.file else None
    if case.failed_to_load:
        return Target(file, case.classname) if file or case.classname else Target(owner=case.name)
    return Target(file, case.classname, case.name or name)


def _of_text(text: str, locator: Locator) -> Target | None:
    path, separator, name = re.sub(r"^[\w./-]+: ", "", text).partition("::")  # an id may start with its suite's folder
    if _SCRIPT.fullmatch(path) or (_COMPILED.fullmatch(path) and not separator):
        file = locator.find(path)
        return Target(file, name=name) if file else None
    if separator:
        return Target(locator.find(path) if _COMPILED.fullmatch(path) else None, path, name)
    file = locator.find(path)
    return Target(file) if file else Target(name=text)
