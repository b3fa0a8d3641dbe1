import pytest

from agent.index.index import Index


@pytest.fixture
def index_of(project):
    """Write files into `project`, and index it."""

    def build(files, **options):
        project.write(files)
        return Index.build(project.root, **options)

    return build
