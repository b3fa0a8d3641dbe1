"""Reads `package.json` and the lock files of npm, Yarn and pnpm."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from gates.license.dependency import Dependency

_SECTIONS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_LOCAL = ("file:", "link:", "workspace:", "portal:", "patch:", "catalog:", ".", "/", "~/")
_EXACT = re.compile(r"\d+\.\d+\.\d+([-+][\w.+-]+)?")
_NAME = r"(?:@[\w.~-]+/)?[\w.~-]+"
_YARN_ENTRY = re.compile(rf'^"?({_NAME})@([^,"\n]*).*:[ \t]*\n\s+version:? "?([^"\s]+)', re.MULTILINE)
_PNPM_ENTRY = re.compile(rf"""^  ['"]?/?({_NAME})[@/](\d+\.\d+\.\d+[\w.+-]*?)(?:[(_].*)?['"]?:(?: \{{\}})?$""", re.M)


def package_json(text: str) -> Iterator[Dependency]:
    document = json.loads(text)
    for section in _SECTIONS:
        for name, wanted in (document.get(section) or {}).items():
            if not wanted.startswith(_LOCAL):
                yield _dependency(name, wanted)


def package_lock(text: str) -> Iterator[Dependency]:
    document = json.loads(text)
    if "packages" not in document:
        yield from _nested(document)
    for location, entry in document.get("packages", {}).items():
        if "node_modules/" in location and not entry.get("link"):
            name = entry.get("name") or location.rpartition("node_modules/")[2]
            from_registry = not entry.get("resolved", "").startswith(("git", "file:"))
            yield Dependency("npm", name, entry.get("version"), license=license_of(entry), from_registry=from_registry)


def yarn_lock(text: str) -> Iterator[Dependency]:
    for name, wanted, version in _YARN_ENTRY.findall(text):
        if not wanted.startswith(_LOCAL):
            asked = _dependency(name, wanted)
            yield Dependency("npm", asked.name, version, from_registry=asked.from_registry)


def pnpm_lock(text: str) -> Iterator[Dependency]:
    # A YAML parser needs seconds for a large lock file, and only the keys matter.
    return (Dependency("npm", name, version) for name, version in _PNPM_ENTRY.findall(text))


def license_of(package: Mapping[str, Any]) -> str | None:
    """Read the licence of a `package.json` or a lock entry, in today's form or an older one. A list is a choice."""
    stated = package.get("license") or package.get("licenses") or []
    choices = stated if isinstance(stated, list) else [stated]
    return " OR ".join(str(one.get("type", "") if isinstance(one, dict) else one) for one in choices) or None


def _nested(entry: Mapping[str, Any]) -> Iterator[Dependency]:
    """Read the first version of the lock format."""
    for name, child in entry.get("dependencies", {}).items():
        if not child["version"].startswith(_LOCAL):
            yield replace(_dependency(name, child["version"]), license=license_of(child))
        yield from _nested(child)


def _dependency(name: str, wanted: str) -> Dependency:
    if alias := re.fullmatch(rf"npm:((?!\d){_NAME})(?:@(.*))?", wanted):
        name, wanted = alias[1], alias[2] or ""
    wanted = wanted.removeprefix("npm:")
    if _EXACT.fullmatch(wanted):
        return Dependency("npm", name, wanted)
    if re.search(r"[:/]", wanted):
        return Dependency("npm", name, from_registry=False, source=wanted)
    return Dependency("npm", name, range=wanted)
