"""What GitHub's dependency graph knows about the packages that a change adds."""

import re
from typing import Any

from github.Repository import Repository as Remote

from agent.errors import BadSettings, ServiceFailed
from agent.hosts.github.client import GitHub
from agent.hosts.github.connection import Action
from gates.license.dependency import Dependency, Ecosystem, Facts

_ECOSYSTEMS: dict[str, Ecosystem] = {
    "pip": "python",
    "npm": "npm",
    "cargo": "cargo",
    "rust": "cargo",
    "gomod": "go",
    "go": "go",
    "maven": "maven",
}
_TIMEOUT = 15


def reported_dependencies(github: GitHub, base: str, head: str) -> dict[Dependency, Facts]:
    """Empty where GitHub will not say: on forks, without Advanced Security, and for commits that were not pushed."""

    def compare(remote: Remote) -> Any:
        return remote.requester.requestJsonAndCheck("GET", f"{remote.url}/dependency-graph/compare/{base}...{head}")[1]

    try:
        entries = github.hurried(_TIMEOUT).connection.call(Action("compare dependencies", "contents: read"), compare)
    except (ServiceFailed, BadSettings):
        return {}
    return {
        _dependency(entry): _facts(entry)
        for entry in entries
        if entry["change_type"] == "added" and entry["ecosystem"] in _ECOSYSTEMS
    }


def _dependency(entry: dict[str, Any]) -> Dependency:
    ecosystem, version = _ECOSYSTEMS[entry["ecosystem"]], entry["version"]
    return Dependency(ecosystem, entry["name"], re.sub(r"^(?=\d)", "v", version) if ecosystem == "go" else version)


def _facts(entry: dict[str, Any]) -> Facts:
    advisories = tuple(
        f"{found['advisory_ghsa_id']} ({found['severity']}), {found['advisory_summary']}"
        for found in entry["vulnerabilities"]
    )
    stated = entry["license"]
    is_telling = stated and not re.search("NOASSERTION|LicenseRef", stated)
    return Facts(stated if is_telling else None, advisories=advisories)
