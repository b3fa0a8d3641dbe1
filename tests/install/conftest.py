import pytest

from tests.support.registry import serve_registry


@pytest.fixture
def registry():
    with serve_registry() as server:
        yield server
