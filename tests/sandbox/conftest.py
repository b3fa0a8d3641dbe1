import pytest

from tests.support.engine import start_engine
from tests.support.github.fixtures import hub, server  # noqa: F401
from tests.support.workspaces import copy_of


@pytest.fixture(scope="session")
def engine():
    with start_engine() as started:
        yield started


@pytest.fixture(params=["bubblewrap", pytest.param("container", marks=pytest.mark.engine)])
def backend(request):
    """The settings and variables that choose one back end. A test that uses it is part of their contract."""
    engine = request.getfixturevalue("engine") if request.param == "container" else None
    yield {"sandbox": request.param, "environ": engine.environ if engine else {}}
    assert not (engine and engine.leftovers())


@pytest.fixture
def sandboxed(project, backend):
    """Opens a copy of the project, with any further settings."""
    project.commit({"README.md": "hello\n"})

    def open_copy(environ=None, **settings):
        return copy_of(project, sandbox=backend["sandbox"], environ=backend["environ"] | (environ or {}), **settings)

    return open_copy
