"""The released ways to read manifests and to follow package scripts."""

from gates.commands.wrappers import Read, expand
from gates.manifests import Table, load, package_scripts

__all__ = ["Read", "expand_scripts", "read_package", "scripts_of"]

scripts_of = package_scripts


def expand_scripts(line: str, folder: str, read: Read, depth: int = 4) -> str:
    return expand(line, folder, read) if depth else line


def read_package(data: bytes | None) -> Table:
    return load("package.json", data)
