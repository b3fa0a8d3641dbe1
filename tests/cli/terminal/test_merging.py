import pytest

from agent.cli.terminal.merging import merge, write_checkout
from agent.errors import BadInput
from agent.workspace.repository import open_repository

LINES = b"a\nb\nc\nd\ne\n"


def files_of(repo, tree):
    return {path: repo.read(tree, path) for path in repo.list_files(tree)}


def test_nothing_of_the_users_is_lost(project):
    project.commit(dict.fromkeys(("apart", "same line", "deleted", "gone"), LINES) | {"binary": b"\0one"})
    ours = {
        "apart": LINES.replace(b"a", b"A"),
        "same line": LINES.replace(b"c", b"mine"),
        "deleted": b"edited",
        "binary": b"\0mine",
        "folder/notes": b"mine",
        "file": b"mine",
        "twins": b"same",
    }
    theirs = {"apart": LINES.replace(b"e", b"E"), "same line": LINES.replace(b"c", b"theirs"), "binary": b"\0theirs"}
    theirs |= {"deleted": None, "gone": None, "folder": b"x", "file/x": b"x", "twins": b"same", "new": b"new"}
    with open_repository(project.root) as repo:
        merged = merge(repo, repo.tree_of("HEAD"), repo.with_files("HEAD", ours), repo.with_files("HEAD", theirs))
        files = files_of(repo, merged.tree)
    assert sorted(merged.conflicts) == ["binary", "deleted", "file/x", "folder", "same line"]
    marked = b"a\nb\n<<<<<<< yours\nmine\n=======\ntheirs\n>>>>>>> darner\nd\ne\n"
    assert files == ours | {"apart": b"A\nb\nc\nd\nE\n", "same line": marked, "new": b"new"}


def test_files_are_written_as_the_checkout_keeps_them_or_not_at_all(project):
    project.git("config", "core.autocrlf", "true")
    project.commit({".gitignore": "local\n", "a.txt": b"one\r\n"})
    project.write({"local": "mine"})
    with open_repository(project.root) as repo:
        now = repo.working_tree()
        with pytest.raises(BadInput, match="local: already exists"):
            write_checkout(repo, now, repo.with_files(now, {"a.txt": b"two\n", "local": b"theirs"}))
        assert (project.root / "a.txt").read_bytes() == b"one\r\n"
        write_checkout(repo, now, repo.with_files(now, {"a.txt": b"two\n", "new dir/é.bin": b"\0\n"}))
    assert (project.root / "a.txt").read_bytes() == b"two\r\n"
    assert (project.root / "new dir/é.bin").read_bytes() == b"\0\n"
    assert project.git("diff", "--cached") == ""
