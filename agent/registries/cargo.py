"""Licences of Rust crates."""

import re
import tomllib
from pathlib import Path

from agent.registries.host_tools import HostTools, NoAnswer
from gates.license.dependency import Dependency, Facts


class CargoRegistry:
    def __init__(self, machine: HostTools) -> None:
        self._machine = machine

    def installed(self, dependency: Dependency) -> str | None:
        home = Path(self._machine.environ.get("CARGO_HOME") or self._machine.home / ".cargo")
        crate = f"{dependency.name}-{dependency.version or '[0-9]*'}"
        manifest = max(home.glob(f"registry/src/*/{crate}/Cargo.toml"), default=None)
        return tomllib.loads(manifest.read_text("utf-8"))["package"].get("license") if manifest else None

    def published(self, dependency: Dependency) -> Facts:
        wanted = f"{dependency.name}@{dependency.version}" if dependency.version else dependency.name
        options = ("--color=never", "--config=net.retry=0", "--registry=crates-io")
        done = self._machine.run("cargo", "info", *options, "--", wanted)
        if "could not find" in done.stderr:
            # Cargo words a missing version and a missing crate alike.
            if dependency.version and not self.published(Dependency("cargo", dependency.name)).missing:
                raise NoAnswer("the registry has no such version")
            return Facts(missing=True, source="Cargo's registry")
        if done.returncode:
            raise NoAnswer("`cargo info` failed")
        # The crate's own description comes first, and could hold such a line too.
        stated = re.findall(r"^license: (.+)", done.stdout, re.MULTILINE)
        return Facts(stated[-1] if stated and stated[-1] != "unknown" else None, source="its metadata names none")
