"""Reads Cargo's manifests and lock files."""

import tomllib
from collections.abc import Iterator

from gates.license.dependency import Dependency

_SECTIONS = ("dependencies", "dev-dependencies", "build-dependencies")


def manifest(text: str) -> Iterator[Dependency]:
    document = tomllib.loads(text)
    scopes = (document, document.get("workspace", {}), *document.get("target", {}).values())
    for table in (scope.get(section, {}) for scope in scopes for section in _SECTIONS):
        for key, value in table.items():
            details = {"version": value} if isinstance(value, str) else value
            if not details.keys() & {"path", "workspace"}:
                from_registry = not details.keys() & {"git", "registry"}
                name = details.get("package", key)
                yield Dependency("cargo", name, range=details.get("version", ""), from_registry=from_registry)


def lock(text: str) -> Iterator[Dependency]:
    for package in tomllib.loads(text).get("package", []):
        if source := package.get("source"):  # The workspace's own crates have none.
            from_registry = source.startswith("registry+") and source.endswith("-index")
            yield Dependency("cargo", package["name"], package["version"], from_registry=from_registry)
