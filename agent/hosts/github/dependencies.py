"""What GitHub's dependency graph knows of the packages that a change adds."""

from github.Repository import Repository as Remote

from agent.domain.record import Record
from agent.errors import ServiceFailed
from agent.hosts.github.connection import Action, Connection
from gates.license.dependency import Dependency, Ecosystem, Facts

_ECOSYSTEMS: dict[str, Ecosystem] = {"pip": "python", "npm": "npm", "cargo": "cargo", "gomod": "go", "maven": "maven"}


class _Advisory(Record):
    advisory_ghsa_id: str


class _Difference(Record):
    change_type: str
    ecosystem: str
    name: str
    version: str
    license: str | None
    vulnerabilities: list[_Advisory]


class Dependencies:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def added(self, base: str, head: str) -> dict[Dependency, Facts]:
        """Nothing where GitHub will not say: on forks, and on private repositories without Advanced Security."""

        def read(remote: Remote) -> list[_Difference]:
            url = f"{remote.url}/dependency-graph/compare/{base}...{head}"
            return [_Difference.model_validate(each) for each in remote.requester.requestJsonAndCheck("GET", url)[1]]

        try:
            differences = self._connection.call(Action("compare dependencies", "contents: read"), read)
        except ServiceFailed:
            return {}
        return {
            Dependency(_ECOSYSTEMS[each.ecosystem], each.name, each.version): Facts(
                license=each.license,
                advisories=tuple(advisory.advisory_ghsa_id for advisory in each.vulnerabilities),
                source="GitHub's dependency graph",
            )
            for each in differences
            if each.change_type == "added" and each.ecosystem in _ECOSYSTEMS
        }
