"""The released installers, which fetched one package at a time."""

import json
import posixpath
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Protocol, cast

from agent.install.declarations import Declared
from agent.install.installer import FetchSandbox, Vet
from agent.install.managers import Npm
from agent.install.mirror_proxy import Relay
from agent.install.mirrors import NpmIndex, PackageIndex, PythonIndex
from agent.install.npm import NodeModules
from agent.install.python import described, find_sites, pip_install
from agent.install.python_needs import requirement
from agent.workspace.copy import Copy
from agent.workspace.workspace import Workspace
from gates.license.dependency import Dependency


@dataclass(frozen=True)
class Step:
    workspace: Workspace
    copy: Copy
    index_url: str
    seconds_left: Callable[[], float]
    vet: Vet

    @property
    def box(self) -> FetchSandbox:
        relay = cast(Relay, SimpleNamespace(url=self.index_url, root=self.index_url, trouble=""))
        return FetchSandbox(self.workspace, self.copy, relay, self.seconds_left, self.workspace.repo.scratch)

    def run(self, line: str, env: Mapping[str, str] = {}) -> str:
        return self.box.run(line, env)


@dataclass(frozen=True)
class Fetched:
    packages: Sequence[Dependency]
    folder: Path
    env: Mapping[str, str]
    places: Mapping[str, str] = field(default_factory=dict)


class Installer(PackageIndex, Protocol):
    def fetch(self, step: Step, wanted: Declared, extras: Sequence[str]) -> Fetched | None: ...


class PythonInstaller(PythonIndex):
    def __init__(self, indexes: Sequence[str], test_commands: Sequence[str]) -> None:
        super().__init__(indexes)
        self._commands = "\n".join(test_commands)

    def fetch(self, step: Step, wanted: Declared, extras: Sequence[str]) -> Fetched | None:
        install = pip_install(step.box, find_sites(step.box, "", self._commands)[0])
        step.run(f"{install} --dry-run --report=report.json -- {shlex.quote(requirement(wanted.dependency, extras))}")
        packages = [
            described(each["metadata"]) for each in json.loads(step.copy.exchange.read("report.json"))["install"]
        ]
        if not packages:
            return None
        step.vet(packages)
        step.run(f"{install} --no-deps --target=packages -- {shlex.join(f'{p.name}=={p.version}' for p in packages)}")
        return Fetched(
            packages, step.copy.exchange.root / "packages", {"PYTHONPATH": "{folder}", "PATH": "{folder}/bin"}
        )


class NpmInstaller(NpmIndex):
    def fetch(self, step: Step, wanted: Declared, extras: Sequence[str]) -> Fetched:
        package, folder = wanted.dependency, step.copy.exchange.root / "packages"
        if "registry" not in self._config:
            self._config["registry"] = step.run("cd / && npm config get registry").split()[-1]
        manifest = {"private": True, "dependencies": {package.name: package.version or package.range or "*"}}
        step.copy.exchange.write("packages/package.json", json.dumps(manifest).encode())
        install = f"cd {step.box.inside('packages')} && npm install --install-strategy=shallow --legacy-peer-deps"
        step.run(install, Npm().variables(step.box, ""))
        step.vet(packages := sorted(NodeModules(folder, "", {}).packages, key=str))
        place = f"node_modules/{package.name}"
        env = {"NODE_PATH": "{folder}/node_modules", "PATH": "{folder}/node_modules/.bin"}
        return Fetched(packages, folder, env, {place: posixpath.join(posixpath.dirname(wanted.manifest), place)})
