import os
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.workspace.files import Files, PathRefused

CANARY = b"canary"


@pytest.fixture
def files(tmp_path):
    (tmp_path / "root").mkdir()
    (tmp_path / "secret").write_bytes(CANARY)
    return Files(tmp_path / "root", alias="/repo", read_only={"vendor/lib"})


def test_files_are_written_moved_found_and_deleted(files):
    files.write("a/b/one.xml", b"1")
    (files.root / "a/b/one.xml").chmod(0o755)
    files.write("/repo/a/./b/../b/one.xml", b"2")
    files.move("a/b/one.xml", "c/[two].xml")
    files.write("top.xml", b"3")
    assert (files.read("c/[two].xml"), (files.root / "c/[two].xml").stat().st_mode & 0o777) == (b"2", 0o755)
    assert files.glob("**/*.xml") == files.glob("**") == ["c/[two].xml", "top.xml"]
    assert files.glob("c/[two].xml") == ["c/[two].xml"]
    files.delete("top.xml")
    assert [files.exists(path) for path in ("top.xml", "c", ".", "c/[two].xml/x")] == [False, True, True, False]
    for missing in (files.read, files.delete):
        with pytest.raises(FileNotFoundError, match=r"top\.xml"):
            missing("top.xml")


def test_links_that_stay_inside_are_followed(files):
    files.write("real/file", b"old")
    (files.root / "folder").symlink_to("real")
    (files.root / "real/link").symlink_to("/repo/folder/file")
    files.write("folder/link", b"new")
    files.delete("folder/link")
    assert files.read("real/file") == b"new"


@pytest.mark.parametrize(
    "path",
    [
        "../secret",
        "/etc/passwd",
        "/repository/x",
        "out/secret",
        "absolute",
        "loop",
        "pipe",
        "",
        "a\0b",
        "x" * 300,
        ".git/config",
        "a/.GIT./x",
        "to-git/config",
    ],
    ids=lambda path: repr(path[:20]),
)
def test_refused_paths(files, path):
    links = {"out": "..", "absolute": files.root.parent / "secret", "loop": "loop", "to-git": ".git"}
    for name, target in links.items():
        (files.root / name).symlink_to(target)
    os.mkfifo(files.root / "pipe")
    with pytest.raises(PathRefused):
        files.read(path)
    with pytest.raises(PathRefused):
        files.write(path, b"x")


def test_a_submodule_is_not_edited(files):
    (files.root / "shortcut").symlink_to("vendor/lib")
    with pytest.raises(PathRefused, match="submodule vendor/lib"):
        files.write("shortcut/a.c", b"")
    files.write("vendor/library.c", b"")


def test_a_huge_file_is_refused_unread(files):
    with (files.root / "huge").open("wb") as file:
        file.truncate(1 << 40)
    with pytest.raises(PathRefused, match="larger than"):
        files.read("huge")


names = st.sampled_from(["a", "b", "c", "..", ".", "", "outside", "secret", "root", "*", "**", "{top}", "/repo"])
paths = st.lists(names, min_size=1, max_size=4).map("/".join)
steps = st.tuples(st.sampled_from(["read", "write", "delete", "move", "glob", "exists"]), paths, paths)


@settings(max_examples=150)
@given(st.dictionaries(st.sampled_from(["a", "b", "c/a", "c/b"]), paths), st.lists(steps, min_size=3, max_size=10))
def test_no_path_or_link_leads_outside(links, steps):
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        for folder in ("root/c", "outside"):
            (top / folder).mkdir(parents=True)
        secrets = [top / "secret", top / "outside/secret", top / "outside/a"]
        for secret in secrets:
            secret.write_bytes(CANARY)
        for link, target in links.items():
            (top / "root" / link).symlink_to(target.format(top=top) or ".")
        files = Files(top / "root", alias="/repo")
        for action, *arguments in steps:
            path, other = (argument.format(top=top) for argument in arguments)
            with suppress(PathRefused, FileNotFoundError):
                result = getattr(files, action)(path, *{"write": [b"x"], "move": [other]}.get(action, []))
                assert result != CANARY
                assert action != "glob" or all((files.root / found).read_bytes() != CANARY for found in result)
        assert sorted([*top.iterdir(), *(top / "outside").iterdir()]) == sorted(
            [*secrets, top / "root", top / "outside"]
        )
        assert all(secret.read_bytes() == CANARY for secret in secrets)
