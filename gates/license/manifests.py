"""Which files name dependencies, and the reader for each."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from gates.license.dependency import Dependency
from gates.license.ecosystems import cargo, go, maven, npm, python


class Unreadable(Exception):
    pass


@dataclass(frozen=True)
class _Format:
    name: str
    read: Callable[[str], Iterable[Dependency]]
    is_lock: bool = False


_FORMATS = (
    _Format(r"[^/]*requirements[^/]*\.(txt|in)|requirements/[^/]+\.(txt|in)", python.requirements),
    _Format(r"pyproject\.toml", python.pyproject),
    _Format(r"setup\.py", python.setup_py),
    _Format(r"setup\.cfg", python.setup_cfg),
    _Format(r"Pipfile", python.pipfile),
    _Format(r"Pipfile\.lock", python.pipfile_lock, is_lock=True),
    _Format(r"(uv|poetry|pdm)\.lock|pylock(\.[^/]+)?\.toml", python.toml_lock, is_lock=True),
    _Format(r"package\.json", npm.package_json),
    _Format(r"(package-lock|npm-shrinkwrap)\.json", npm.package_lock, is_lock=True),
    _Format(r"yarn\.lock", npm.yarn_lock, is_lock=True),
    _Format(r"pnpm-lock\.yaml", npm.pnpm_lock, is_lock=True),
    _Format(r"Cargo\.toml", cargo.manifest),
    _Format(r"Cargo\.lock", cargo.lock, is_lock=True),
    _Format(r"go\.mod", go.go_mod),
    _Format(r"go\.sum", go.go_sum, is_lock=True),
    _Format(r"pom\.xml", maven.pom),
    _Format(r"build\.gradle(\.kts)?", maven.gradle),
)


def is_manifest(path: str) -> bool:
    return _format_of(path) is not None


def is_lock_file(path: str) -> bool:
    found = _format_of(path)
    return found.is_lock if found else path.endswith(".lock")


def read_dependencies(path: str, text: str) -> list[Dependency]:
    """List a manifest's dependencies, without the project's own packages. Any other file has none."""
    found = _format_of(path)
    if not found or not text.strip():
        return []
    try:
        return list(found.read(text))
    except (ValueError, SyntaxError) as error:
        raise Unreadable(str(error).partition("\n")[0]) from error
    except (AttributeError, KeyError, TypeError) as error:
        raise Unreadable("its entries do not have the expected shape") from error


def _format_of(path: str) -> _Format | None:
    return next((known for known in _FORMATS if re.search(rf"(^|/)({known.name})$", path)), None)
