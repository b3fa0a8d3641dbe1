"""Creates the demo's project, and loads its scripted turns."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

from agent.config.yamlfile import plain, read_yaml
from agent.errors import DarnerError
from agent.llm.replay import Replies


def sample_issue() -> str:
    return str(_load("project.yml")["issue"])


@contextmanager
def sample_project() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="darner-demo-") as folder:
        root = Path(folder).resolve() / "splitbill"
        for name, text in _load("project.yml")["files"].items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, encoding="utf-8")
        _git(root, "init", "--initial-branch=main")
        _git(root, "add", "--all")
        _git(root, "-c", "user.name=Darner", "-c", "user.email=demo@example.invalid", "commit", "--message=Split bills")
        yield root


def recorded_turns() -> Replies:
    return {
        conversation: [
            [
                {"type": "tool_use", "id": f"call_{turn}_{name}", "name": name, "input": arguments}
                for name, arguments in calls.items()
            ]
            for turn, calls in enumerate(turns)
        ]
        for conversation, turns in _load("turns.yml").items()
    }


def _load(name: str) -> Any:
    return plain(read_yaml(files("agent.demo").joinpath(name).read_bytes(), name))


def _git(root: Path, *arguments: str) -> None:
    # With no HOME, the user's hooks and signing settings stay out of it.
    environ = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
    try:
        subprocess.run(["git", *arguments], cwd=root, env=environ, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise DarnerError(f"The demo needs git 2.28 or later: {error}") from error
