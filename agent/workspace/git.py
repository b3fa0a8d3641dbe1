"""Runs git with none of the user's configuration, so that no hook, filter or helper of theirs can start."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from agent.errors import BadInput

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


def run_git(
    git_dir: Path, *args: str, stdin: bytes | None = None, env: Mapping[str, str] = {}, config: Mapping[str, str] = {}
) -> bytes:
    """An empty value in `env` unsets that variable. `config` reaches neither a file nor the command line."""
    inherited = {name: os.environ[name] for name in INHERITED.split() if name in os.environ}
    variables = {name: value for name, value in {**inherited, **FIXED, **env}.items() if value}
    variables["GIT_CONFIG_COUNT"] = str(len(config))
    for number, (key, value) in enumerate(config.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    try:
        done = subprocess.run(
            ["git", f"--git-dir={git_dir}", *args],
            input=stdin or b"",
            capture_output=True,
            cwd=env.get("GIT_WORK_TREE", git_dir),
            env=variables,
        )
    except (OSError, ValueError) as error:
        raise GitFailed(f"git could not be started: {error}") from error
    if done.returncode:
        raise GitFailed(f"git {args[0]} failed: {done.stderr.decode(errors='replace').strip()[-1000:]}")
    return done.stdout


def split_names(output: bytes) -> list[str]:
    """Names from `-z` output. Bytes that are not UTF-8 survive the way back."""
    return os.fsdecode(output).split("\0")[:-1]


def join_names(names: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{name}\0" for name in names))


def make_git_dir(folder: Path, *, head: str, refs: Mapping[str, str], stores: Iterable[str], config: str) -> None:
    """A git directory that borrows its objects from `stores`."""
    for part in ("objects/info", "objects/pack", "refs/heads", "info"):
        (folder / part).mkdir(parents=True)
    sha256 = any(len(commit) == 64 for commit in (*refs.values(), head) if " " not in commit)
    extensions = "[extensions]\nobjectFormat = sha256\n" if sha256 else ""
    files = {
        "HEAD": f"{head}\n",
        "config": f"[core]\nrepositoryFormatVersion = {int(sha256)}\n{config}{extensions}",
        "packed-refs": "".join(f"{commit} {name}\n" for name, commit in refs.items()),
        "objects/info/alternates": "".join(f"{store}\n" for store in stores),
    }
    for name, text in files.items():
        (folder / name).write_bytes(os.fsencode(text))
