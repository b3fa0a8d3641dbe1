"""Runs git, and reads changes and trees from it.

git gets none of the user's configuration, so that no hook, filter or helper of theirs can start.
"""

import io
import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

from gates.errors import MACHINE_FAULTS, BadInput, DarnerError
from gates.hunks import Hunk, hunks_by_blobs

ABSENT = "000000"
FILE = "100644"
SYMLINK = "120000"
SUBMODULE = "160000"

_DIFF = ("diff-tree", "-r", "-M", "-l5000", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none")

# What git needs in order to be found, and to reach a remote through a proxy or with a private authority.
INHERITED = (
    "PATH HOME SSH_AUTH_SOCK GIT_EXEC_PATH GIT_SSL_CAINFO SSL_CERT_FILE SSL_CERT_DIR "
    "http_proxy https_proxy no_proxy HTTPS_PROXY NO_PROXY"
)

FIXED = {
    "LC_ALL": "C",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:file",
    "GIT_SSH_COMMAND": "ssh -o BatchMode=yes -o ConnectTimeout=20",
    "GIT_AUTHOR_NAME": "Darner",
    "GIT_AUTHOR_EMAIL": "darner@users.noreply.github.com",
    "GIT_COMMITTER_NAME": "Darner",
    "GIT_COMMITTER_EMAIL": "darner@users.noreply.github.com",
}


class GitFailed(BadInput):
    """git refused; the message has its words."""


@dataclass(frozen=True)
class PathEntry:
    path: str
    mode: str
    blob: str


class RunGit(Protocol):
    def __call__(self, *arguments: str, stdin: bytes | None = None) -> bytes: ...


def run_git(
    git_dir: Path | None,
    *arguments: str,
    stdin: bytes | None = None,
    env: Mapping[str, str] = {},
    config: Mapping[str, str] = {},
    timeout: float | None = None,
) -> bytes:
    """The output of a git command. Without `git_dir`, git looks for the repository itself.

    An empty value in `env` unsets that variable. `config` reaches neither a file nor the command line.
    """
    inherited = {name: os.environ[name] for name in INHERITED.split() if name in os.environ}
    variables = {name: value for name, value in {**inherited, **FIXED, **env}.items() if value}
    variables["GIT_CONFIG_COUNT"] = str(len(config))
    for number, (key, value) in enumerate(config.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    try:
        done = subprocess.run(
            ["git", *([f"--git-dir={git_dir.absolute()}"] if git_dir else []), *arguments],
            input=stdin or b"",
            capture_output=True,
            cwd=env.get("GIT_WORK_TREE", git_dir),
            env=variables,
            timeout=timeout,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        kind = DarnerError if getattr(error, "errno", None) in MACHINE_FAULTS else GitFailed
        raise kind(f"git could not be run: {error}") from error
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()[-1000:]
        # Callers take a `GitFailed` for an answer, such as "no such file", which these are not.
        is_machine = done.returncode < 0 or any(os.strerror(number) in said for number in MACHINE_FAULTS)
        raise (DarnerError if is_machine else GitFailed)(f"git {arguments[0]} failed: {said or 'it was killed.'}")
    return done.stdout


def split_names(output: bytes) -> list[str]:
    """Names from `-z` output. Bytes that are not UTF-8 survive the way back."""
    return os.fsdecode(output).split("\0")[:-1]


def join_names(names: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{name}\0" for name in names))


@dataclass(frozen=True)
class Git:
    run: RunGit

    def differences(self, base: str, head: str) -> list[tuple[PathEntry, PathEntry]]:
        return [(old, new) for _, old, new in self.raw_diff(base, head)]

    def raw_diff(self, base: str, head: str) -> Iterator[tuple[str, PathEntry, PathEntry]]:
        """For each path that differs: git's letter for the change, the old side and the new."""
        fields = iter(split_names(self.run(*_DIFF, "--raw", "-z", "--no-abbrev", base, head)))
        for field in fields:
            old_mode, new_mode, old_blob, new_blob, status = field.removeprefix(":").split()
            old_path = next(fields)
            new_path = next(fields) if status.startswith("R") else old_path
            yield status[0], PathEntry(old_path, old_mode, old_blob), PathEntry(new_path, new_mode, new_blob)

    def entries(self, tree: str) -> list[PathEntry]:
        """Every file, link and submodule."""
        rows = (row.partition("\t") for row in split_names(self.run("ls-tree", "-r", "-z", tree)))
        return [PathEntry(path, details[:6], details.split()[2]) for details, _, path in rows]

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
        return {entry.path: entry.blob for entry in self.git.entries(self.revision) if entry.mode != SUBMODULE}

    def paths(self) -> list[str]:
        return list(self._blob_ids)

    def read(self, path: str) -> bytes | None:
        blob = self._blob_ids.get(path)
        return self.git.blobs([blob])[blob] if blob else None
