from agent.config.load import load_settings
from agent.pipeline.gating import why_not_allowed
from agent.workspace.repository import open_repository
from gates.license.dependency import Dependency
from tests.support.registry import python_package, serve_registry


def test_one_package_is_judged_as_the_gate_would(project):
    base = project.commit({"README.md": "Hello\n"})
    settings = load_settings(b"gates: {licenses: {deny: [ISC]}}")
    with serve_registry() as registry, open_repository(project.root) as repo:
        registry.files |= python_package("free", "MIT") | python_package("refused", "ISC")
        environ = {"PIP_INDEX_URL": f"{registry.url}/simple"}
        free, refused, invented = (
            why_not_allowed(Dependency("python", name), repo, base, settings, environ)
            for name in ("free", "refused", "invented")
        )
    assert free is None
    assert "licensed under ISC" in refused
    assert "does not exist" in invented
