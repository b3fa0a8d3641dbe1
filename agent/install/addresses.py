"""Points a lock file's addresses at the relay, and back again. A renewed lock file keeps its own addresses."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

Original = Callable[[str], str | None]
"""Returns the mirror's address for one of the relay's."""

_SCOPE = r"(?:@[\w.~-]+/)?"
_TARBALL = re.compile(rf"""(https?://[^\s"']+?/)({_SCOPE}[\w.~-]+)/-/{_SCOPE}([^/\s"'#?]+\.tgz)""")
_UV_REGISTRY = re.compile(r'(?<=\{ registry = ")https?://[^"]+')
_UV_FILE = re.compile(r'\{ url = "([^"]+/([^"/]+))"[^{}]*\}')
# The part of a file's address that the public index and its mirrors have in common.
_STORED = re.compile(r"(.+?)(/packages/\w\w/\w\w/\w+/[^/]+)")
_POETRY_SOURCE = '[package.source]\ntype = "legacy"\nurl = "{}"\nreference = "darner"\n'


def tarballs_to_relay(lock: str, index_url: str) -> str:
    return _TARBALL.sub(lambda found: f"{index_url}{found[2]}/-/{found[3]}", lock)


def tarballs_from_relay(lock: str, old_lock: str, index_url: str, original: Original) -> str:
    """Give each tarball its old address. A new one goes where its neighbours are, or else keeps the mirror's."""
    old = {(found[2], found[3]): found for found in _TARBALL.finditer(old_lock)}

    def restore(found: re.Match[str]) -> str:
        name, file = found[2], found[3]
        if found[1] != index_url or (name, file) in old:
            return old.get((name, file), found)[0]
        scope = name.partition("/")[0]
        registry = _most_common(each[1] for each in old.values() if each[2].partition("/")[0] == scope)
        registry = registry or _most_common(each[1] for each in old.values())
        return f"{registry}{name}/-/{file}" if registry else original(found[0]) or found[0]

    return _TARBALL.sub(restore, lock)


def uv_registries(lock: str) -> set[str]:
    return set(_UV_REGISTRY.findall(lock))


def uv_to_relay(lock: str, index_url: str) -> str:
    """Rename the index, or uv would take every locked version for another index's, and move them all."""
    return _UV_REGISTRY.sub(index_url, lock)


def uv_from_relay(lock: str, old_lock: str, original: Original, registry: str) -> str:
    """Give each file its old entry. A new one goes where its neighbours are, or else keeps the mirror's address."""
    old = {found[2]: found for found in _UV_FILE.finditer(old_lock)}
    host = _most_common(stored[1] for found in old.values() if (stored := _STORED.fullmatch(found[1])))

    def restore(found: re.Match[str]) -> str:
        if found[2] in old:
            return old[found[2]][0]
        address = original(found[1]) or found[1]
        stored = _STORED.fullmatch(address)
        return found[0].replace(found[1], host + stored[2] if host and stored else address)

    return _UV_REGISTRY.sub(registry, _UV_FILE.sub(restore, lock))


def poetry_to_relay(lock: str, index_url: str) -> str:
    """Name the relay as the source of each package that has none, or Poetry would move them all."""
    head, *packages = re.split(r"(?m)^(?=\[\[package\]\]$|\[extras\]$|\[metadata\]$)", lock)
    source = _POETRY_SOURCE.format(index_url.rstrip("/"))
    is_plain = [each.startswith("[[package]]") and "[package.source]" not in each for each in packages]
    return head + "".join(
        f"{each}{source}\n" if plain else each for each, plain in zip(packages, is_plain, strict=True)
    )


def poetry_from_relay(lock: str, index_url: str) -> str:
    return lock.replace(f"\n{_POETRY_SOURCE.format(index_url.rstrip('/'))}", "")


def _most_common(values: Iterable[str]) -> str:
    return next((value for value, _ in Counter(values).most_common(1)), "")
