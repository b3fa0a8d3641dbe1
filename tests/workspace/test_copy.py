import hashlib
import os
import sys

import pytest

from agent.errors import BadInput, Cancelled
from agent.workspace.files import PathRefused
from tests.support.project import Project
from tests.support.workspaces import copy_of, install_dependencies, output, workspace_of


@pytest.fixture(params=["copied", pytest.param("overlaid", marks=pytest.mark.slow)])
def project(project, request):
    """With few ignored files, and with many."""
    if request.param == "overlaid":
        install_dependencies(project)
    project.commit({".gitignore": "node_modules/\ntarget/\n.env\n*.so\n"})
    return project


def changed(workspace, tree):
    return {change.path: change.status for change in workspace.repo.changes("HEAD", tree)}


def test_a_copy_is_the_tree_over_the_ignored_files_and_nothing_else(project):
    base = project.commit({"pkg/old.py": ""})
    project.commit({"pkg/old.py": None, "pkg/later.py": ""})
    ignored = {"pkg/fast.so": "", "target/built": "", "loose/deep.so": ""}
    left_out = {".env": "", "notes.txt": "", "loose/notes.txt": "", "pkg/__pycache__/old.pyc": "", "target/.env": ""}
    project.write(ignored | left_out)
    listing = "find . \\( -name .git -o -name node_modules \\) -prune -o -type f -printf '%P\\n'"
    with workspace_of(project) as workspace:
        with workspace.copy(base) as copy:
            output(copy, "echo smuggled > target/fix")
        project.write({"target-of-later.so": ""})
        with workspace.copy(base) as copy:
            assert set(output(copy, listing).split()) == {".gitignore", "pkg/old.py", *ignored}


def test_snapshot_and_restore_round_trip(project):
    project.commit({"same": "s", "edit": "1", "gone/file": "g", "file": "f", "folder/x": "x", "run": "r"})
    script = (
        "echo 2 > edit; rm -r gone file folder; mkdir file target; echo in > file/in; ln -s /etc folder; chmod +x run; "
        "touch $'caf\\xe9' target/out a.so; mkdir sub; "
        "printf '*.tmp\\n!keep.so\\n[\\n' > sub/.gitignore; touch sub/{a.tmp,keep.so}"
    )
    with workspace_of(project) as workspace, workspace.copy("HEAD") as copy:
        untouched = (copy.root / "same").stat()
        output(copy, script)
        tree = copy.snapshot()
        assert tree == output(copy, "git add --all && git write-tree")
        assert {"sub/keep.so", os.fsdecode(b"caf\xe9")} < changed(workspace, tree).keys()
        copy.restore("HEAD")
        assert output(copy, "cat edit gone/file file folder/x; test ! -x run -a -f target/out") == "1gfx"
        assert copy.snapshot() == workspace.repo.tree_of("HEAD")
        copy.restore(tree)
        assert copy.snapshot() == tree
        assert (copy.root / "same").stat().st_mtime_ns == untouched.st_mtime_ns


def test_an_edit_that_keeps_size_and_time_is_seen(project):
    project.commit({"a": "1"})
    with workspace_of(project) as workspace, workspace.copy("HEAD") as copy:
        output(copy, "cp -p a /tmp/a; printf 2 > a; touch -r /tmp/a a")
        assert changed(workspace, copy.snapshot()) == {"a": "modified"}


def test_bytecode_never_outlives_its_source(project):
    base = project.commit({"pkg/value.py": "print(1)"})
    empty = project.commit({"pkg/value.py": None})
    run = f"touch -d @1000 pkg/value.py; {sys.executable} -c 'import pkg.value'"
    with workspace_of(project) as workspace, workspace.copy(base) as copy:
        assert output(copy, run) == "1"
        copy.files.write("pkg/value.py", b"print(2)")
        assert output(copy, run) == "2"
        copy.restore(base)
        assert output(copy, run) == "1"
        copy.restore(empty)
        assert not copy.files.exists("pkg")


def test_nothing_a_command_leaves_makes_darner_run_code_or_wait(project, tmp_path):
    project.commit({"a": "1"})
    plant = (
        f"git config core.fsmonitor 'touch {tmp_path}/ran'; git config filter.x.clean 'touch {tmp_path}/ran'; "
        f"git init -q nested; git -C nested config core.fsmonitor 'touch {tmp_path}/ran'; touch nested/file; "
        "echo '* filter=x' > .gitattributes; mkfifo nested/.gitignore nested/.gitattributes; rm a; mkfifo a"
    )
    with workspace_of(project) as workspace, workspace.copy("HEAD") as copy:
        output(copy, plant)
        assert changed(workspace, copy.snapshot()) == {
            ".gitattributes": "added",
            "a": "deleted",
            "nested/file": "added",
        }
        copy.restore("HEAD")
        assert copy.files.read("a") == b"1"
    assert not (tmp_path / "ran").exists()


def test_git_works_in_the_sandbox(project):
    project.commit({"a": "1\n"}, "Tagged")
    project.git("tag", "-a", "v1.0", "-m", "Release")
    project.git("remote", "add", "origin", "https://user:password@example.invalid/repo")
    with copy_of(project) as copy:
        assert (
            output(copy, "git status --short; git describe --dirty; git log -1 --format=%s; git remote")
            == "v1.0\nTagged"
        )
        copy.files.write("a", b"2\n")
        assert output(copy, "git diff").endswith("-1\n+2")


def test_later_history_can_be_hidden(project):
    base = project.commit({"a": "broken"}, "Base")
    fix = project.commit({"a": "the answer"}, "Fix")
    project.git("tag", "v2")
    with workspace_of(project, hide_after=base) as workspace:
        with workspace.copy(workspace.repo.with_files(base, {"b": b"attempt"})) as copy:
            everything = output(copy, "git cat-file --batch-all-objects --batch | tr -cd '[:print:]'; git tag")
            assert output(copy, "git log -1 --format=%s; git diff --cached --name-only") == "Base\nb"
        assert not any(secret in everything for secret in ("the answer", fix, "v2"))


def test_a_submodule_is_there_as_checked_out_and_takes_no_edits(project, tmp_path):
    Project(tmp_path / "library").commit({"lib.c": "int"})
    project.git("-c", "protocol.file.allow=always", "submodule", "add", str(tmp_path / "library"), "vendor/lib")
    project.commit()
    with workspace_of(project) as workspace, workspace.copy("HEAD") as copy:
        assert output(copy, "git status --short; ls -A vendor/lib; echo long > vendor/lib/lib.c") == "lib.c"
        with pytest.raises(PathRefused, match="submodule"):
            copy.files.write("vendor/lib/lib.c", b"")
        assert copy.snapshot() == workspace.repo.working_tree() == workspace.repo.tree_of("HEAD")


def test_line_ends_and_lfs_contents_are_as_in_a_checkout(project):
    content = b"large file"
    oid = hashlib.sha256(content).hexdigest()
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(content)}\n"
    project.commit({"mixed.txt": b"a\r\nb\n"})
    project.commit({".gitattributes": "* text=auto\n*.bat eol=crlf\n", "run.bat": "a\n", "data.bin": pointer})
    project.write({"data.bin": content, f".git/lfs/objects/{oid[:2]}/{oid[2:4]}/{oid}": content})
    with workspace_of(project) as workspace, workspace.copy("HEAD") as copy:
        assert [copy.files.read(path) for path in ("run.bat", "data.bin")] == [b"a\r\n", content]
        output(copy, "touch *")
        assert copy.snapshot() == workspace.repo.working_tree() == workspace.repo.tree_of("HEAD")


def test_bad_commands_and_closed_copies_are_refused(project):
    with copy_of(project) as copy:
        for command, options in (("a\0b", {}), ("x" * 200_000, {}), ("true", {"folder": "../.."})):
            with pytest.raises(BadInput):
                copy.run(command, **options)
        assert copy.run("true", folder="missing").exit_code
    with pytest.raises(Cancelled):
        copy.run("true")
