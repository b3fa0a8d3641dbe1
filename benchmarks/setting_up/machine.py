"""The toolchains on this machine, used in place of those that a hosted runner would download."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

# For each tool: its program within an installation, and the argument that makes it print its version.
_PROGRAMS = {
    "python": ("bin/python3", "--version"),
    "node": ("bin/node", "--version"),
    "go": ("go/bin/go", "version"),
    "uv": ("bin/uv", "--version"),
    "bun": ("bin/bun", "--version"),
    "deno": ("bin/deno", "--version"),
}
# Left out of a copy, so that it starts as empty as a download.
_EXTRAS = {"site-packages", "conda-meta", "idlelib", "man", "terminfo"}


class NotAvailable(Exception):
    """This machine cannot do what a hosted runner would."""


@dataclass(frozen=True, order=True)
class Installation:
    version: tuple[int, ...]
    tool: str
    prefix: Path

    @property
    def number(self) -> str:
        return ".".join(map(str, self.version))

    def copy_to(self, target: Path) -> Path:
        """Makes a copy that a job may install into, and returns its folder of programs."""
        if not target.exists():
            source = self.prefix / "go" if self.tool == "go" else self.prefix
            shutil.copytree(source, target, symlinks=True, ignore=self._left_out, copy_function=_link)
            if self.tool == "python":
                self._relocate_python(target)
        return target / "bin"

    def _relocate_python(self, target: Path) -> None:
        """Python records where its headers and time zones are."""
        for file in target.glob("lib/python*/_sysconfigdata*.py"):
            file.write_text(file.read_text().replace(str(self.prefix.resolve()), str(target)))
        if not (target / "bin/python").exists():
            (target / "bin/python").symlink_to("python3")

    def _left_out(self, folder: str, names: list[str]) -> set[str]:
        if self.tool == "python" and Path(folder) == self.prefix / "bin":
            return {name for name in names if not name.startswith("python")}
        if self.tool in ("python", "go"):
            return set(names) & {*_EXTRAS, "test", "testdata"}
        return {"conda-meta"}


@dataclass(frozen=True)
class Machine:
    installations: tuple[Installation, ...]
    caches: Path
    """Where package managers keep downloads from one job to the next."""

    @classmethod
    def find(cls, folders: Iterable[Path], caches: Path) -> "Machine":
        """Each of the folders holds installations, as `~/.pyenv/versions` does."""
        found = []
        for prefix in (child for folder in folders for child in sorted(folder.resolve().iterdir())):
            for tool, (program, argument) in _PROGRAMS.items():
                if (prefix / program).exists():
                    printed = subprocess.run([prefix / program, argument], capture_output=True, text=True).stdout
                    found.append(Installation(version_in(printed), tool, prefix))
        return cls(tuple(sorted(found)), caches.resolve())

    def every(self, tool: str) -> list[Installation]:
        return [each for each in self.installations if each.tool == tool]

    def nearest(self, tool: str, wanted: str = "") -> Installation:
        """The oldest release that is no older than the wanted one, or else the newest."""
        if not (choices := self.every(tool)):
            raise NotAvailable(f"no {tool} was found")
        release = version_in(wanted)[: 1 if tool == "node" else 2]
        if len(release) < (1 if tool == "node" else 2):
            return choices[-1]
        return next((each for each in choices if each.version >= release), choices[-1])


def version_in(text: str) -> tuple[int, ...]:
    found = re.search(r"\d+(?:\.\d+)*", text)
    return tuple(map(int, found[0].split("."))) if found else ()


def _link(source: str, target: str) -> None:
    """Hard links are quick, but these files are rewritten in place."""
    if "_sysconfig" in source or source.endswith(".pc"):
        shutil.copy2(source, target)
        return
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
