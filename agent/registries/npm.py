"""Licences of npm packages."""

import json

from agent.registries.host_tools import TIMEOUT, HostTools, NoAnswer
from gates.license.dependency import Dependency, Facts
from gates.license.ecosystems.npm import license_of


class NpmRegistry:
    def __init__(self, machine: HostTools, npmrc: bytes) -> None:
        """`npmrc` is the base's, which may name the registry of a private scope."""
        self._machine = machine
        self._npmrc = npmrc

    def installed(self, dependency: Dependency) -> str | None:
        modules = self._machine.checkout / "node_modules"
        in_pnpm_store = f".pnpm/{dependency.name.replace('/', '+')}@{dependency.version}/node_modules"
        for folder in (modules, modules / in_pnpm_store):
            if (manifest := folder / dependency.name / "package.json").is_file():
                package = json.loads(manifest.read_bytes())
                if dependency.version in (None, package.get("version")):
                    return license_of(package)
        return None

    def published(self, dependency: Dependency) -> Facts:
        wanted = f"{dependency.name}@{dependency.version or dependency.range or 'latest'}"
        options = ("--json", "--fetch-retries=0", f"--fetch-timeout={TIMEOUT}000", "--no-update-notifier")
        done = self._machine.run(
            "npm",
            "view",
            *options,
            "--",
            wanted,
            "name",
            "version",
            "license",
            "licenses",
            files={".npmrc": self._npmrc},
        )
        answer = json.loads(done.stdout or "{}")
        package = answer[-1] if isinstance(answer, list) else answer
        if error := package.get("error"):
            if error.get("code") != "E404":
                raise NoAnswer(f"npm failed with {error.get('code')}")
            if "No match found for version" in error.get("summary", ""):
                raise NoAnswer("the registry has no such version")
            return Facts(missing=True, source="the npm registry")
        return Facts(license_of(package), source="its metadata names none")
