"""Which files name dependencies, and the reader for each."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from gates.license.dependency import Dependency
from gates.license.ecosystems import cargo, go, maven, npm, python


class Unreadable(Exception):
    pass


@dataclass(frozen=True)
class _ManifestFormat:
    name: str
    read: Callable[[str], Iterable[Dependency]]
    is_lock: bool = False


_FORMATS = (
    _ManifestFormat(r"[^/]*requirements[^/]*\.(txt|in)|requirements/[^/]+\.(txt|in)", python.requirements),
    _ManifestFormat(r"pyproject\.toml", python.pyproject),
    _ManifestFormat(r"setup\.py", python.setup_py),
    _ManifestFormat(r"setup\.cfg", python.setup_cfg),
    _ManifestFormat(r"Pipfile", python.pipfile),
    _ManifestFormat(r"Pipfile\.lock", python.pipfile_lock, is_lock=True),
    _ManifestFormat(r"(uv|poetry|pdm)\.lock|pylock(\.[^/]+)?\.toml", python.toml_lock, is_lock=True),
    _ManifestFormat(r"package\.json", npm.package_json),
    _ManifestFormat(r"(package-lock|npm-shrinkwrap)\.json", npm.package_lock, is_lock=True),
    _ManifestFormat(r"yarn\.lock", npm.yarn_lock, is_lock=True),
    _ManifestFormat(r"pnpm-lock\.yaml", npm.pnpm_lock, is_lock=True),
    _ManifestFormat(r"Cargo\.toml", cargo.manifest),
    _ManifestFormat(r"Cargo\.lock", cargo.lock, is_lock=True),
    _ManifestFormat(r"go\.mod", go.go_mod),
    _ManifestFormat(r"go\.sum", go.go_sum, is_lock=True),
    _ManifestFormat(r"pom\.xml", maven.pom),
    _ManifestFormat(r"build\.gradle(\.kts)?", maven.gradle),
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
        # pip, configparser and YAML also end a line at a lone CR.
        return [_checked(each) for each in found.read(re.sub(r"\r\n?", "\n", text))]
    except (ValueError, SyntaxError) as error:
        raise Unreadable(str(error).partition("\n")[0]) from error
    except (AttributeError, KeyError, TypeError) as error:
        raise Unreadable("its entries do not have the expected shape") from error
    except (RecursionError, MemoryError) as error:
        raise Unreadable("it is nested too deeply") from error


def _checked(dependency: Dependency) -> Dependency:
    """Refuse a value of the wrong type, such as `version = 1`, which the formats' readers pass on as it is."""
    version = "" if dependency.version is None else dependency.version
    for value in (dependency.name, version, dependency.range, dependency.marker, *dependency.extras):
        if not isinstance(value, str):
            raise ValueError(f"the entry for {dependency.name!s:.80} has {value!r:.80} where text belongs")
    return dependency


def _format_of(path: str) -> _ManifestFormat | None:
    return next((known for known in _FORMATS if re.search(rf"(^|/)({known.name})$", path)), None)
