"""Shows what changed between two versions of a package, in the parts that a failure mentions."""

import difflib
import math
import re
import shlex
import tarfile
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import IO

from agent.domain.diagnosis import PackageChange
from agent.errors import BadInput
from agent.text import shorten
from agent.workspace.workspace import Workspace

CHARACTERS = 12_000

_HUNK_CHARACTERS = 3000
_MOST_FILE_BYTES = 300_000
_MOST_BYTES = 30_000_000
_PACK_SECONDS = 60
_ARCHIVE = "package.tar"
_CHANGELOG = re.compile(r"(?i)(?:^|/)(?:change(?:s|log)|history|news|releases?)(?:\.(?:md|rst|txt))?$")
_SOURCE = re.compile(r"\.(?:pyi?|[cm]?[jt]s)$")
_NAME = re.compile(r"[A-Za-z_]\w{3,}")
_PACK_PYTHON = """\
import importlib.metadata, sys, tarfile
files = importlib.metadata.files(sys.argv[1])
with tarfile.open(sys.argv[2], "w", dereference=True) as archive:
    for file in files:
        if file.suffix != ".pyc" and file.suffix != ".so" and file.locate().is_file():
            archive.add(str(file.locate()), str(file))
"""


def package_files(workspace: Workspace, tree: str, package: PackageChange) -> dict[str, str]:
    """Read the source and the changelog of a package as the tree's copies have it. Empty if it is not found."""
    name = shlex.quote(package.name)
    with workspace.copy(tree) as copy:
        target = f"{copy.exchange_path}/{_ARCHIVE}"
        pack = f"-c {shlex.quote(_PACK_PYTHON)} {name} {target}"
        in_python = f"for each in .venv/bin/python python .tox/*/bin/python; do $each {pack} && break; done"
        in_node = f"cd node_modules/{name} && tar -cf {target} --exclude=node_modules ."
        copy.run(in_python if package.ecosystem == "python" else in_node, timeout=_PACK_SECONDS)
        with suppress(BadInput, OSError, tarfile.TarError), copy.exchange.open(_ARCHIVE) as stream:
            return dict(_texts_in(stream))
    return {}


def _texts_in(stream: IO[bytes]) -> Iterator[tuple[str, str]]:
    room = _MOST_BYTES
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for member in archive:
            is_wanted = _SOURCE.search(member.name) or _CHANGELOG.search(member.name)
            fits = member.isfile() and member.size <= min(_MOST_FILE_BYTES, room)
            if is_wanted and fits and (content := archive.extractfile(member)):
                yield member.name.removeprefix("./"), content.read().decode(errors="replace")
                room -= member.size


def what_changed(old: Mapping[str, str], new: Mapping[str, str], failure: str) -> str:
    """Pick the changelog's new entries, and the hunks that share the rarest names with the failure."""
    hunks = [
        (path, hunk)
        for path in sorted({*old, *new})
        if old.get(path) != new.get(path)
        for hunk in _hunks(old.get(path, ""), new.get(path, ""))
    ]
    mentioned = set(_NAME.findall(failure))
    names = [mentioned.intersection(_NAME.findall(hunk)) for _, hunk in hunks]
    spread = Counter(name for own in names for name in own)

    def worth(place: int) -> float:
        path, hunk = hunks[place]
        if _CHANGELOG.search(path):
            return math.inf if hunk.count("\n+") > hunk.count("\n-") else 0
        # A long hunk shares names by chance.
        shared = sum(math.log(1 + len(hunks) / spread[name]) for name in names[place]) / math.log(10 + len(hunk))
        return shared * (3 if path in failure else 1)

    shown, room = [], CHARACTERS
    for place in sorted(filter(worth, range(len(hunks))), key=worth, reverse=True):
        text = f"--- {hunks[place][0]}\n{shorten(hunks[place][1], _HUNK_CHARACTERS)}"
        if len(text) <= room:
            shown.append(text)
            room -= len(text) + 1
    return "\n".join(shown)


def _hunks(old: str, new: str) -> list[str]:
    lines = list(difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="", n=4))[2:]
    return re.split(r"\n(?=@@ )", "\n".join(lines)) if lines else []
