"""The little that gates read from git. Only plumbing runs, so no filter, hook or diff driver does."""

import io
import os
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

from gates.hunks import Hunk, hunks_by_blobs

ABSENT = "000000"
FILE = "100644"
SYMLINK = "120000"
SUBMODULE = "160000"

_DIFF = ("diff-tree", "-r", "-M", "-l5000", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")


class GitFailed(Exception):
    pass


@dataclass(frozen=True)
class Entry:
    path: str
    mode: str
    blob: str


class RunGit(Protocol):
    def __call__(self, *arguments: str, stdin: bytes | None = None) -> bytes: ...


def run_git(git_dir: Path, *arguments: str, stdin: bytes | None = None) -> bytes:
    done = subprocess.run(
        ["git", "--no-replace-objects", f"--git-dir={git_dir}", *arguments],
        input=stdin or b"",
        capture_output=True,
        env={name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
    )
    if done.returncode:
        raise GitFailed(f"git {arguments[0]}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


@dataclass(frozen=True)
class Git:
    run: RunGit

    def differences(self, base: str, head: str) -> list[tuple[Entry, Entry]]:
        fields = iter(self.run(*_DIFF, "--raw", "-z", "--no-abbrev", base, head).split(b"\0")[:-1])
        pairs = []
        for field in fields:
            old_mode, new_mode, old_blob, new_blob, status = field.decode().removeprefix(":").split()
            old_path = os.fsdecode(next(fields))
            new_path = os.fsdecode(next(fields)) if status.startswith("R") else old_path
            pairs.append((Entry(old_path, old_mode, old_blob), Entry(new_path, new_mode, new_blob)))
        return pairs

    def hunks(self, base: str, head: str) -> dict[tuple[str, str], tuple[Hunk, ...]]:
        options = ("-p", "-U0", "--inter-hunk-context=0", "--full-index", "--ignore-cr-at-eol", "--diff-filter=MR")
        return hunks_by_blobs(self.run(*_DIFF, *options, base, head))

    def blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        wanted = sorted(set(ids))
        stream = io.BytesIO(self.run("cat-file", "--batch", stdin="".join(f"{blob}\n" for blob in wanted).encode()))
        contents = {}
        for blob in wanted:
            size = stream.readline().split()[-1]
            if not size.isdigit():
                raise GitFailed(f"git cat-file: object {blob} is missing")
            contents[blob] = stream.read(int(size))
            stream.read(1)
        return contents

    def commits(self, base: str, head: str) -> list[tuple[str, list[str]]]:
        """Each commit after `base` up to `head` with its parents, oldest first. There are none between bare trees."""
        kinds = self.run("cat-file", "--batch-check=%(objecttype)", stdin=f"{base}\n{head}\n".encode())
        if b"tree" in kinds:
            return []
        lines = self.run("rev-list", "--reverse", "--topo-order", "--parents", head, f"^{base}").decode().splitlines()
        return [(commit, parents) for commit, *parents in map(str.split, lines)]

    def empty_tree(self) -> str:
        return self.run("hash-object", "-t", "tree", "--stdin", stdin=b"").decode().strip()


@dataclass(frozen=True)
class GitTree:
    git: Git
    revision: str

    @cached_property
    def _blob_ids(self) -> dict[str, str]:
        rows = (row.split(b"\t", 1) for row in self.git.run("ls-tree", "-r", "-z", self.revision).split(b"\0")[:-1])
        return {os.fsdecode(path): facts.split()[2].decode() for facts, path in rows if b" blob " in facts}

    def paths(self) -> list[str]:
        return list(self._blob_ids)

    def read(self, path: str) -> bytes | None:
        blob = self._blob_ids.get(path)
        return self.git.blobs([blob])[blob] if blob else None
