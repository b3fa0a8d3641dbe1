"""Picks the back end."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from agent.config.sandbox import SandboxKeys
from agent.errors import BadSettings
from agent.sandbox.base import Sandbox
from agent.sandbox.bubblewrap import Bubblewrap
from agent.sandbox.environment import inherited
from agent.sandbox.survey import survey
from agent.sandbox.toolchain import Job
from agent.sandbox.unconfined import Unconfined


def candidates(settings: SandboxKeys) -> list[str]:
    """The back ends to try, in order."""
    if settings.sandbox_image and settings.sandbox in ("bubblewrap", "none"):
        raise BadSettings(f"sandbox_image needs the container back end, but sandbox is {settings.sandbox}.")
    if settings.sandbox != "auto":
        return [settings.sandbox]
    return ["container"] if settings.sandbox_image or sys.platform != "linux" else ["bubblewrap", "container"]


def open_sandbox(
    name: str, checkout: Path, scratch: Path, venvs: Sequence[Path], settings: SandboxKeys, environ: Mapping[str, str]
) -> AbstractContextManager[Sandbox]:
    job = Job(
        checkout=str(checkout),
        env={**inherited(environ, settings), "PATH": environ.get("PATH", "")},
        uid=os.getuid(),
        home=environ.get("HOME"),
        venvs=[str(venv) for venv in venvs],
    )
    if name == "container":
        # The Docker SDK takes long to import.
        from agent.sandbox.container.backend import open_containers

        return open_containers(job, scratch, settings, environ)
    toolchain = survey(job.extended(settings.sandbox_path, settings.sandbox_mounts))
    if name == "bubblewrap":
        return nullcontext(Bubblewrap(checkout, toolchain, settings))
    if environ.get("CI") or not (sys.stdin and sys.stdin.isatty()):
        raise BadSettings("`--sandbox none` is only for a person at a terminal. Install bubblewrap or Docker instead.")
    return nullcontext(Unconfined(checkout, toolchain))
