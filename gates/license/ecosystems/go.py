"""Reads `go.mod` and `go.sum`."""

import re
from collections.abc import Iterator

from gates.license.dependency import Dependency

_DIRECTIVE = re.compile(r"^\s*(require|replace)\s*(?:\(([^)]*)\)|(.+))", re.MULTILINE)


def go_mod(text: str) -> Iterator[Dependency]:
    entries: dict[str, list[list[str]]] = {"require": [], "replace": []}
    for verb, block, single in _DIRECTIVE.findall(re.sub(r'//.*|"', "", text)):
        entries[verb] += [line.split() for line in (block or single).splitlines() if line.strip()]
    replacements = {words[0]: words[words.index("=>") + 1 :] for words in entries["replace"]}
    for words in entries["require"]:
        module = replacements.get(words[0], words)
        if len(module) == 2:  # A replacement without a version is a folder of the project's own.
            yield Dependency("go", module[0], module[1])


def go_sum(text: str) -> Iterator[Dependency]:
    """Read `go.sum`, without modules that are listed only for their `go.mod` and are never built."""
    for module, version in re.findall(r"^(\S+) (v[^\s/]+) h1:", text, re.MULTILINE):
        yield Dependency("go", module, version)
