"""Licences of Go modules."""

import io
import re
import zipfile
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from agent.registries.host_tools import HostTools, NoAnswer, fetch
from gates.license.dependency import Dependency, Facts
from gates.license.headers import is_license_file
from gates.license.names import any_of, id_of_text
from gates.text import decode

_ENOUGH_TO_TELL = 10_000


class GoRegistry:
    """A module's metadata names no licence, so its licence files are read."""

    def __init__(self, machine: HostTools) -> None:
        self._machine = machine

    def installed(self, dependency: Dependency) -> str | None:
        environ = self._machine.environ
        cache = Path(environ.get("GOMODCACHE") or Path(environ.get("GOPATH") or self._machine.home / "go", "pkg/mod"))
        files = (cache / _escaped(f"{dependency.name}@{dependency.version}")).glob("*")
        return _license_in(file.read_bytes() for file in sorted(files) if is_license_file(file.name) and file.is_file())

    def published(self, dependency: Dependency) -> Facts:
        proxies, private = self._settings
        if any(fnmatchcase(f"{dependency.name}/", f"{pattern.rstrip('/')}/*") for pattern in private if pattern):
            raise NoAnswer("the module is private")
        modules = [f"{proxy.rstrip('/')}/{_escaped(dependency.name)}/@v" for proxy in proxies]
        for module in modules:
            if content := fetch(f"{module}/{_escaped(dependency.version or '')}.zip"):
                with zipfile.ZipFile(io.BytesIO(content)) as archive:
                    depth = dependency.name.count("/") + 1
                    names = [name for name in archive.namelist() if name.count("/") == depth and is_license_file(name)]
                    texts = [archive.open(name).read(_ENOUGH_TO_TELL) for name in names]
                return Facts(_license_in(texts), source="it has no licence file that Darner recognises")
        if any(fetch(f"{module}/list") is not None for module in modules):
            raise NoAnswer("the module proxy has no such version")
        return Facts(missing=True, source="the module proxy")

    @cached_property
    def _settings(self) -> tuple[list[str], list[str]]:
        names = ("GOPROXY", "GOPRIVATE", "GONOPROXY")
        values = [self._machine.environ.get(name, "") for name in names]
        if not values[0]:
            values = self._machine.run("go", "env", *names).stdout.split("\n")
        proxies = [proxy for proxy in re.split(r"[,|]", values[0]) if proxy.startswith("http")]
        if not proxies:
            raise NoAnswer("GOPROXY names no proxy")
        return proxies, ",".join(values[1:]).split(",")


def _license_in(texts: Iterable[bytes]) -> str | None:
    return any_of(id_of_text(decode(text)) or "" for text in texts)


def _escaped(path: str) -> str:
    return re.sub(r"[A-Z]", lambda capital: f"!{capital[0].lower()}", path)
