from tests.support.github.routing import REPO, Refusal, Reply, Routes

routes = Routes()


def added_package(name, version, *advisories):
    """An entry for `hub.dependency_changes`."""
    vulnerabilities = [
        {"severity": "high", "advisory_ghsa_id": each, "advisory_summary": "A flaw"} for each in advisories
    ]
    package = {"ecosystem": "pip", "name": name, "version": version, "license": "MIT"}
    return {"change_type": "added", **package, "vulnerabilities": vulnerabilities}


@routes.add("GET", REPO + "/dependency-graph/compare/{basehead}", "contents: read")
def compare_dependencies(hub, request, basehead):
    if hub.dependency_changes is None:
        raise Refusal(403, "Forbidden")
    return Reply(200, hub.dependency_changes)
