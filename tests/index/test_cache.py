import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from agent.index import index as indexing
from agent.index.cache import Cache, default_cache_dir
from agent.index.index import Index

FILES = {f"m{number}.py": f"def function_{number}(): pass\n" * 50 for number in range(10)}


@pytest.fixture
def analysed(monkeypatch):
    """The contents that were not found in the cache."""
    contents, analyse_all = [], indexing.analyse_all

    def recording(jobs):
        contents.extend(job.data for job in jobs)
        return analyse_all(jobs)

    monkeypatch.setattr(indexing, "analyse_all", recording)
    return contents


def test_a_restored_cache_serves_a_fresh_checkout_elsewhere(index_of, project, tmp_path, analysed):
    first = index_of(FILES, cache_dir=tmp_path / "cache")
    shutil.copytree(project.root, tmp_path / "checkout", copy_function=shutil.copyfile)
    shutil.copytree(tmp_path / "cache", tmp_path / "restored")
    analysed.clear()

    second = Index.build(tmp_path / "checkout", cache_dir=tmp_path / "restored")

    assert analysed == []
    assert second.catalog.files == first.catalog.files


def test_an_edit_that_keeps_size_and_time_is_noticed(index_of, project, tmp_path, analysed):
    index_of(FILES | {"a.py": "def old(): pass\n"}, cache_dir=tmp_path / "cache")
    before = (project.root / "a.py").stat()
    project.write({"a.py": "def new(): pass\n"})
    os.utime(project.root / "a.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    analysed.clear()

    index = Index.build(project.root, cache_dir=tmp_path / "cache")

    assert analysed == [b"def new(): pass\n"]
    assert index.definitions("new")


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(statement)


DAMAGE = {
    "not a database": lambda path: path.write_bytes(b"garbage" * 1000),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:9000]),
    "zeroed pages": lambda path: path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"\0")),
    "altered rows": lambda path: path.write_bytes(path.read_bytes().replace(b"function_3", b"function_x")),
    "wrong types": lambda path: run_sql(path, "UPDATE facts SET data = 7"),
    "another schema": lambda path: run_sql(path, "DROP TABLE facts; CREATE TABLE facts (other)"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_gives_the_same_index_and_heals(index_of, tmp_path, analysed, damage):
    intact = index_of(FILES, cache_dir=tmp_path / "cache")
    DAMAGE[damage](next((tmp_path / "cache").iterdir()))

    assert index_of({}, cache_dir=tmp_path / "cache").catalog.files == intact.catalog.files
    analysed.clear()
    index_of({}, cache_dir=tmp_path / "cache")
    assert analysed == []


def test_a_cache_that_cannot_be_written_is_done_without(index_of, tmp_path):
    (tmp_path / "file").touch()

    assert index_of(FILES, cache_dir=tmp_path / "file/cache").definitions("function_1")


def test_a_full_cache_keeps_only_what_was_just_used(tmp_path):
    with Cache(tmp_path) as cache:
        cache.put({b"old": b"1", b"used": b"2"})
    with Cache(tmp_path, max_bytes=1) as cache:
        cache.get([b"used"])
        cache.trim()

        assert cache.get([b"old", b"used"]) == {b"used": b"2"}


@pytest.mark.parametrize(
    ("environ", "expected"),
    [
        ({"DARNER_CACHE_DIR": "/a", "XDG_CACHE_HOME": "/b"}, Path("/a")),
        ({"XDG_CACHE_HOME": "/b", "HOME": "/c"}, Path("/b/darner")),
        ({"HOME": "/c"}, Path("/c/.cache/darner")),
        ({}, None),
    ],
)
def test_default_folder(environ, expected):
    assert default_cache_dir(environ) == expected
