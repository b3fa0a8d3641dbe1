"""Picks the back end."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from agent.config.sandbox import SandboxKeys
from agent.errors import BadSettings
from agent.sandbox.base import Sandbox
from agent.sandbox.bubblewrap import Bubblewrap
from agent.sandbox.environment import inherited, path_variables
from agent.sandbox.survey import is_venv, survey
from agent.sandbox.toolchain import JobFacts
from agent.sandbox.unconfined import Unconfined

_BIN = r"""(?<![^\s'";|&=(:])([^\s'";|&=(:]+)/bin/"""


def candidates(settings: SandboxKeys) -> list[str]:
    """The back ends to try, in order."""
    if settings.sandbox_image and settings.sandbox in ("bubblewrap", "none"):
        raise BadSettings(f"sandbox_image needs the container back end, but sandbox is {settings.sandbox}.")
    if settings.sandbox != "auto":
        return [settings.sandbox]
    return ["container"] if settings.sandbox_image or sys.platform != "linux" else ["bubblewrap", "container"]


def describe_job(
    checkout: Path, ignored: Iterable[str], commands: Iterable[str], settings: SandboxKeys, environ: Mapping[str, str]
) -> JobFacts:
    """`commands` come from a person or from the settings, never from the model: they can bring folders in."""
    dependencies = [checkout / path for path in sorted(ignored)]
    lines = " ".join([*commands, *_commands_in(settings.model_dump())])
    named = [path if path.startswith("~") else os.path.normpath(checkout / path) for path in re.findall(_BIN, lines)]
    nested = [config.parent for folder in dependencies for config in folder.glob("*/pyvenv.cfg")]  # As in `.tox`.
    venvs = [path for path in dependencies if path.is_symlink() or is_venv(path)]
    return JobFacts(
        checkout=str(checkout),
        env={**inherited(environ, settings), "PATH": environ.get("PATH", "")},
        uid=os.getuid(),
        home=environ.get("HOME"),
        venvs=[*map(str, venvs + nested), *named],
        caches=[str(path.resolve()) for path in dependencies if path.name == "node_modules" and path.is_symlink()],
        path_variables=path_variables(environ),
    )


def open_sandbox(
    name: str, job: JobFacts, scratch: Path, settings: SandboxKeys, environ: Mapping[str, str]
) -> AbstractContextManager[Sandbox]:
    if name == "container":
        # The Docker SDK takes long to import.
        from agent.sandbox.container.backend import open_containers

        return open_containers(job, scratch, settings, environ)
    toolchain = survey(job.extended(settings.sandbox_path, settings.sandbox_mounts))
    if name == "bubblewrap":
        return nullcontext(Bubblewrap(Path(job.checkout), toolchain, settings))
    if environ.get("CI") or not (sys.stdin and sys.stdin.isatty()):
        raise BadSettings("`--sandbox none` is only for a person at a terminal. Install bubblewrap or Docker instead.")
    return nullcontext(Unconfined(Path(job.checkout), toolchain))


def _commands_in(settings: object, key: str = "") -> Iterator[str]:
    """The values of `test_command` and its like, at any depth."""
    if isinstance(settings, str) and key.endswith("command"):
        yield settings
    elif isinstance(settings, dict):
        for name, value in settings.items():
            yield from _commands_in(value, str(name))
    elif isinstance(settings, list | tuple):
        for value in settings:
            yield from _commands_in(value, key)
