import hashlib
import os
import subprocess

import pytest

from agent.errors import BadInput
from agent.workspace.repository import open_repository
from agent.workspace.trees import PathChange

LATIN_1_NAME = os.fsdecode(b"caf\xe9\n.txt")


def clone(project, target, *options):
    project.git("clone", "--quiet", *options, f"file://{project.root}", str(target))
    return target


def contents(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


def test_a_folder_outside_git_and_a_repository_without_commits_are_named(tmp_path, project):
    with pytest.raises(BadInput, match="not in a git repository"):
        open_repository(tmp_path)
    with open_repository(project.root) as repo, pytest.raises(BadInput, match="no commit yet"):
        repo.resolve("HEAD")


def test_references_resolve_as_they_do_for_the_user(project):
    first = project.commit({"sub/a": "1"})
    project.git("tag", "-a", "v1", "-m", "One")
    project.git("switch", "-c", "topic")
    second = project.commit()
    with open_repository(project.root / "sub") as repo:
        assert [repo.resolve(ref) for ref in ("main", "v1", "HEAD~1", first[:8], "HEAD")] == [first] * 4 + [second]
        assert (repo.checkout, repo.branch(), repo.default_branch()) == (project.root, "topic", "main")
        assert repo.merge_base("main", "topic") == first
        for wrong in ("nothing", "--all", "", "HEAD~9", "a\0b"):
            with pytest.raises(BadInput, match="not a commit"):
                repo.resolve(wrong)
    assert not repo.git_dir.exists()


def test_a_linked_worktree_with_a_detached_head(project, tmp_path):
    first = project.commit({"a": "1"})
    project.commit({"a": "2"})
    project.git("worktree", "add", "--detach", str(tmp_path / "linked"), first)
    with open_repository(tmp_path / "linked") as repo:
        assert (repo.resolve("HEAD"), repo.branch(), repo.uncommitted()) == (first, None, [])


def test_what_a_shallow_checkout_lacks_is_fetched_without_changing_it(project, tmp_path):
    first, fork = project.commit({"a": "1"}), project.commit({"a": "2"})
    main = project.commit({"a": "3"})
    project.git("switch", "-c", "topic", fork)
    project.commit({"b": "1"})
    checkout = clone(project, tmp_path / "shallow", "--depth=1")
    before = contents(checkout)
    for ref, commit in (("HEAD~2", first), ("origin/main", main), ("main", main), (first, first), (fork[:9], fork)):
        with open_repository(checkout) as repo:
            assert repo.resolve(ref) == commit
    with open_repository(checkout) as repo:
        assert repo.merge_base("main", "HEAD") == fork
    assert contents(checkout) == before


def test_blobs_that_a_partial_clone_lacks_are_fetched(project, tmp_path):
    first = project.commit({"a": "old"})
    project.commit({"a": "new"})
    project.git("config", "uploadpack.allowFilter", "true")
    with open_repository(clone(project, tmp_path / "partial", "--filter=blob:none")) as repo:
        assert repo.read(first, "a") == b"old"


def test_a_patch_carries_modes_links_binaries_renames_and_odd_names(project):
    base = project.commit({"old name": "line\n" * 20, "tool": "#!/bin/sh\n", "gone": "x", "dos": b"a\r\nb\r\n"})
    project.git("mv", "old name", "new name")
    (project.root / "tool").chmod(0o755)
    (project.root / "link").symlink_to("tool")
    head = project.commit({"gone": None, "image": b"\0\xff" * 50, LATIN_1_NAME: "é", "dos": b"a\r\nc\r\n"})
    with open_repository(project.root) as repo:
        assert repo.apply(base, repo.patch(base, head)) == repo.tree_of(head)
        changes = {change.path: change for change in repo.changes(base, head)}
        blob = project.git("rev-parse", "HEAD:new name")
        assert changes["new name"] == PathChange("new name", "old name", "renamed", "100644", blob)
        assert [changes[path].mode for path in ("tool", "link")] == ["100755", "120000"]
        assert [changes[path].status for path in ("gone", LATIN_1_NAME)] == ["deleted", "added"]
        assert repo.read(head, LATIN_1_NAME) == "é".encode()
        with pytest.raises(BadInput, match="apply"):
            repo.apply(head, repo.patch(base, head))


def test_trees_are_built_from_other_trees_and_contents(project):
    base = project.commit({"a": "1", "b": "1", "c": "1"})
    head = project.commit({"a": "2", "b": None, "c": None, "d": "2"})
    with open_repository(project.root) as repo:
        grafted = repo.graft(base, head, ["b", "d"])
        assert {path: repo.read(grafted, path) for path in repo.list_files(grafted)} == {
            "a": b"1",
            "c": b"1",
            "d": b"2",
        }
        commit = repo.commit(repo.with_files(base, {"a": None, "b/inner": b"x"}), base, "Message")
        assert (repo.list_files(commit), repo.resolve(f"{commit}~1")) == (["b/inner", "c"], base)
        assert repo.read(commit, "b") is None
        for path in (".git/config", "../x", "/x"):
            with pytest.raises(BadInput):
                repo.with_files(base, {path: b""})


def test_the_working_tree_is_read_without_running_anything_of_the_users(project, tmp_path):
    project.commit({".gitattributes": "* filter=spy diff=spy\n", ".gitignore": "*.log\n", "kept": "1", "gone": "1"})
    spy = f"touch {tmp_path}/ran"
    for key in ("filter.spy.clean", "filter.spy.smudge", "diff.spy.textconv", "core.fsmonitor", "core.pager"):
        project.git("config", key, spy)
    project.write({"kept": "2", "gone": None, "new": "1", "debug.log": "", "__pycache__/a.pyc": ""})
    subprocess.run(["git", "init", "--quiet", project.root / "nested"], check=True)
    before = contents(project.root)
    with open_repository(project.root) as repo:
        assert repo.uncommitted() == ["gone", "kept", "new"]
        assert b"+2" in repo.patch("HEAD", repo.working_tree())
    assert contents(project.root) == before
    assert not (tmp_path / "ran").exists()


def test_line_ends_that_autocrlf_made_are_no_change(project):
    project.commit({"a.txt": "one\ntwo\n"})
    project.git("config", "core.autocrlf", "true")
    project.write({"a.txt": b"one\r\ntwo\r\n"})
    with open_repository(project.root) as repo:
        assert repo.uncommitted() == []


def test_a_sparse_checkouts_absent_files_are_no_change(project):
    project.commit({"here/a": "1", "away/b": "1"})
    project.git("sparse-checkout", "set", "--sparse-index", "here")
    with open_repository(project.root) as repo:
        assert repo.uncommitted() == []


def test_a_repository_with_sha256_ids(tmp_path):
    git = ["git", "-C", tmp_path, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run([*git, "init", "--quiet", "--object-format=sha256"], check=True)
    subprocess.run([*git, "commit", "--quiet", "--allow-empty", "-m", "First"], check=True)
    with open_repository(tmp_path) as repo:
        assert repo.list_files(repo.with_files(repo.with_files("HEAD", {"a": b"", "b": b""}), {"a": None})) == ["b"]
