import pytest

from agent.config.settings import Settings
from agent.workspace import pool
from agent.workspace.pool import CopyPool
from tests.support.workspaces import workspace_of


@pytest.fixture
def trees(project):
    return project.commit({".gitignore": "*.o\n", "a": "1"}), project.commit({"a": "2"})


@pytest.fixture
def copies(project, trees):
    with workspace_of(project) as workspace, CopyPool(workspace, Settings(), 60) as copies:
        yield copies


def build(copy):
    copy.files.write("generated", b"")


def seen_after_a_run(copies, first, second, *args, **options):
    with copies.borrow(first, *args, **options) as (copy, _):
        copy.files.write("litter", b"")
        copy.files.write("cache.o", b"")
    with copies.borrow(second, *args, **options) as (copy, _):
        return {path.name: path.read_text() for path in copy.root.iterdir() if not path.name.startswith(".")}


def test_a_cheap_copy_serves_one_run(copies, trees):
    assert seen_after_a_run(copies, trees[0], trees[0], build) == {"a": "1", "generated": ""}


def test_a_costly_copy_goes_back_to_how_it_was_built_and_serves_no_other_tree(copies, trees, monkeypatch):
    monkeypatch.setattr(pool, "COSTLY_SECONDS", 0)
    assert seen_after_a_run(copies, trees[0], trees[0], build) == {"a": "1", "generated": "", "cache.o": ""}
    assert seen_after_a_run(copies, trees[0], trees[1], build) == {"a": "2", "generated": ""}


def test_a_reused_copy_takes_its_build_products_to_the_next_tree(copies, trees):
    assert seen_after_a_run(copies, *trees, reuse=True) == {"a": "2", "cache.o": ""}


def test_a_failed_build_is_reported_and_not_kept(copies, trees, monkeypatch):
    monkeypatch.setattr(pool, "COSTLY_SECONDS", 0)
    for reason in ("first", "second"):
        with copies.borrow(trees[0], lambda _, reason=reason: reason) as (_, failure):
            assert failure == reason
