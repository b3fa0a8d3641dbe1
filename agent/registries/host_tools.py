"""Asks package managers and their registries. The change under test has no part in the set-up."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import requests

TIMEOUT = 15
MAX_DOWNLOAD = 50_000_000


class NoAnswer(Exception):
    """Says why, without the registry's address: that may hold a password."""


@dataclass(frozen=True)
class HostTools:
    """The user's checkout, for what is installed in it, and their environment, for how they reach registries."""

    checkout: Path
    environ: Mapping[str, str]

    @cached_property
    def home(self) -> Path:
        return Path(self.environ.get("HOME") or Path.home())

    def which(self, program: str) -> str | None:
        """Find a program on PATH, but not in the checkout or its virtual environment: that code never runs here."""
        folders = self.environ.get("PATH", "").split(os.pathsep)
        outside = [folder for folder in folders if not Path(folder).resolve().is_relative_to(self.checkout.resolve())]
        return shutil.which(program, path=os.pathsep.join(outside))

    def run(
        self, program: str, *arguments: str, files: Mapping[str, bytes] = {}, seconds: float = TIMEOUT
    ) -> subprocess.CompletedProcess[str]:
        """Run a program in a folder that holds only `files`, so that no `.npmrc` or `.cargo/` of the change is read."""
        executable = self.which(program)
        if executable is None:
            raise NoAnswer(f"{program} is not installed")
        with tempfile.TemporaryDirectory(prefix="darner-packages-") as folder:
            for name, content in files.items():
                Path(folder, name).write_bytes(content)
            try:
                return subprocess.run(
                    [executable, *arguments],
                    cwd=folder,
                    env=self.environ,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    text=True,
                    errors="replace",
                    timeout=seconds,
                )
            except subprocess.TimeoutExpired as error:
                raise NoAnswer(f"{program} did not answer in {seconds:g} s") from error


def fetch(url: str, accept: str = "*/*") -> bytes | None:
    """Download a registry's answer; None if it has no such thing."""
    try:
        with requests.get(url, headers={"Accept": accept}, timeout=TIMEOUT, stream=True) as response:
            if response.status_code in (404, 410):
                return None
            if response.status_code != 200:
                raise NoAnswer(f"the registry answered {response.status_code}")
            body = bytearray()
            for chunk in response.iter_content(1 << 16):
                body += chunk
                if len(body) > MAX_DOWNLOAD:
                    raise NoAnswer(f"the package is larger than {MAX_DOWNLOAD // 1_000_000} MB")
            return bytes(body)
    except requests.RequestException as error:
        raise NoAnswer("the registry cannot be reached") from error
