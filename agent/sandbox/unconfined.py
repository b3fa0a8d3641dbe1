"""No isolation, for a person at a terminal who has asked for that. Commands still run in a copy."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from agent.sandbox.base import Launch, Mount, Overlay, Owner
from agent.sandbox.child import Child
from agent.sandbox.toolchain import Toolchain


class Unconfined:
    name = "none"
    isolated = False

    def __init__(self, checkout: Path, toolchain: Toolchain) -> None:
        self.toolchain = toolchain
        self.owner = Owner(os.getuid(), os.getgid())
        self.workspace_path = str(checkout)

    def source(self, path: Path) -> str:
        return str(path)

    @contextmanager
    def open(self, mounts: Sequence[Mount | Overlay]) -> Iterator[Launch]:
        yield lambda command: Child(command.argv, command, env=command.env)
