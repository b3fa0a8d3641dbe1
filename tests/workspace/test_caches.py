"""Build caches pass from one copy to the next, and nothing else does."""

import pytest

from tests.support.workspaces import output, workspace_of

FILES = {
    ".gitignore": "target/\n__pycache__/\nout/\n",
    "Cargo.toml": "",
    "lib.rs": "1",
    "other.rs": "",
    "calc.py": "A = 1",
}
LOGS = "target/log target/tmp/log out/log ~/.cache/go-build/log"
FILL = "mkdir -p target/tmp out ~/.cache/go-build && echo {} | tee -a " + LOGS
READ = "cat target/log ~/.cache/go-build/log; ls out target/tmp 2>/dev/null; true"


@pytest.fixture
def base(project):
    return project.commit(FILES)


@pytest.fixture
def change(project, base):
    return project.commit({"lib.rs": "2", "calc.py": "A = 2"})


@pytest.fixture
def run(project, base, change):
    with workspace_of(project) as workspace:
        if not workspace.overlays:
            pytest.skip("needs overlays")
        workspace.share_caches_of(base)

        def run(tree, command, *, keep=False):
            with workspace.copy(tree, keep_caches=keep) as copy:
                return output(copy, command).split()

        yield run


def test_the_bases_caches_serve_every_copy_and_a_changes_serve_it_alone(run, base, change):
    run(base, FILL.format("base"), keep=True)
    run(change, FILL.format("lost"))
    assert run(change, READ) == ["base", "base"]
    run(change, FILL.format("change"), keep=True)
    assert run(change, READ) == ["base", "change"] * 2
    assert run(base, READ) == ["base", "base"]


def test_only_changed_files_are_newer_than_the_cache(run, base, change):
    run(base, FILL.format("base") + "; sleep 0.05", keep=True)
    assert run(change, "find *.rs -newer target/log; git diff-files --name-only") == ["lib.rs"]


def test_a_file_that_the_run_wrote_to_counts_as_changed(run, base):
    run(base, "echo 3 > other.rs; " + FILL.format("base") + "; sleep 0.05", keep=True)
    assert run(base, "find *.rs -newer target/log") == ["other.rs"]


def test_bytecode_is_kept_for_unchanged_files(run, base, change):
    run(base, "python3 -c 'import calc'", keep=True)
    assert run(base, "python3 -v -c 'import calc' 2>&1 | grep -c 'calc.*pyc matches'") == ["1"]
    assert run(change, "python3 -c 'import calc; print(calc.A)'") == ["2"]


def test_a_link_in_place_of_a_cache_is_not_followed(run, base, tmp_path):
    (canary := tmp_path / "outside/tmp").mkdir(parents=True)
    links = f"mkdir -p ~/.cache; for link in target __pycache__ ~/.cache/ccache; do ln -s {canary.parent} $link; done"
    run(base, links, keep=True)
    assert canary.is_dir()
    assert run(base, "ls -d target __pycache__ 2>/dev/null; true") == []


def test_a_tree_without_the_package_does_not_get_its_folder(project, run, base):
    run(base, FILL.format("base"), keep=True)
    assert "target" not in run(project.commit({"Cargo.toml": None}), "ls")


def test_bytecode_of_installed_packages_is_kept_and_nothing_else_of_theirs(project, monkeypatch):
    monkeypatch.setattr("agent.workspace.ignored.SMALL_FILES", 0)
    base, packages = project.commit({".gitignore": "env/\n"}), "env/lib/site-packages"
    project.write({f"{packages}/lib.py": "A = 1"})
    with workspace_of(project) as workspace:
        if not workspace.overlays:
            pytest.skip("needs overlays")
        workspace.share_caches_of(base)
        with workspace.copy(base, keep_caches=True) as copy:
            output(copy, f"cd {packages} && python3 -c 'import lib' && touch other.py")
        with workspace.copy(workspace.repo.with_files(base, {"new.py": b""})) as copy:
            command = f"cd {packages} && ls && python3 -v -c 'import lib' 2>&1 | grep -c '/lib[.].*pyc matches'"
            assert output(copy, command).split() == ["__pycache__", "lib.py", "1"]


def test_a_cache_is_kept_where_the_job_has_moved_it(project, base, tmp_path):
    (cache := tmp_path / "go-cache").mkdir()
    with workspace_of(project, environ={"GOCACHE": str(cache)}) as workspace:
        if not workspace.overlays:
            pytest.skip("needs overlays")
        workspace.share_caches_of(base)
        with workspace.copy(base, keep_caches=True) as copy:
            output(copy, "echo compiled > $GOCACHE/entry")
        with workspace.copy(base) as copy:
            assert output(copy, "cat $GOCACHE/entry") == "compiled"
    assert not list(cache.iterdir())
