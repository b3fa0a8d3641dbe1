"""Checkouts as `actions/checkout` and the install steps after it leave them."""

import venv

import pytest

from agent.errors import BadInput
from agent.workspace.repository import open_repository
from tests.support.project import Project
from tests.support.workspaces import copy_of, install_dependencies, output, workspace_of

IN_WORKFLOW = {"GITHUB_ACTIONS": "true", "DEPLOY_TOKEN": "canary-81f0c2d95a7b"}


@pytest.fixture
def clone(project, tmp_path):
    """Clones a project whose last commit changed twenty files."""
    for version in ("old", "new"):
        project.commit({"top": "", **{f"away/{number}/file": f"{version} {number}\n" for number in range(20)}})
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("config", "uploadpack.allowAnySHA1InWant", "true")

    def make(*options):
        project.git("clone", "--quiet", *options, f"file://{project.root}", str(tmp_path / "clone"))
        return Project(tmp_path / "clone")

    return make


def fetches(repo):
    return len(list(repo.git_dir.glob("objects/pack/*.promisor")))


@pytest.mark.parametrize(
    ("options", "hide_after"), [(["--filter=blob:none", "--sparse"], None), (["--filter=tree:0"], "HEAD~1")]
)
def test_what_a_partial_clone_lacks_comes_in_one_fetch_for_a_tree(clone, options, hide_after):
    with workspace_of(clone(*options), hide_after=hide_after) as workspace:
        with workspace.copy(workspace.repo.resolve("HEAD~1")) as copy:
            assert output(copy, "cat away/*/file | grep -c old; git status --short") == "20"
        assert fetches(workspace.repo) <= 2


def test_a_sparse_clone_whose_remote_is_gone_says_so(clone, project):
    sparse = clone("--filter=blob:none", "--sparse")
    project.root.rename(project.root.with_name("gone"))
    with open_repository(sparse.root) as repo:
        assert "away/1/file" in repo.list_files("HEAD")
    with pytest.raises(BadInput, match="partial or sparse clone"), copy_of(sparse):
        pass


@pytest.mark.parametrize("large", [False, True])
def test_what_a_workflow_left_untracked_is_there_and_never_in_a_patch(project, large):
    if large:
        install_dependencies(project)
    project.commit({"src/main.py": ""})
    project.write({"src/stubs [1].py": "stubs\n", "build/made": "made\n"})
    with workspace_of(project, environ=IN_WORKFLOW) as workspace, workspace.copy("HEAD") as copy:
        assert output(copy, "cat src/stubs* build/made; git status --short").split() == ["stubs", "made"]
        output(copy, "echo more | tee -a src/stubs* build/made build/new src/new.py")
        assert [change.path for change in workspace.repo.changes("HEAD", copy.snapshot())] == ["src/new.py"]
        copy.restore("HEAD")
        assert output(copy, "head -1 src/stubs*") == "stubs"


@pytest.mark.parametrize("large", [False, True])
def test_untracked_secrets_stay_outside(project, large):
    if large:
        install_dependencies(project)
    project.commit()
    secret = IN_WORKFLOW["DEPLOY_TOKEN"]
    project.write({"deploy.txt": secret, "made/login": secret, "made/.npmrc": "canary-", "made/kept": ""})
    project.write({f"{folder}/.git/config": "canary-" for folder in ("made/a/b/c/d", "vendor/tools")})
    project.write({"vendor/tools/run": "", "out/journal.jsonl": "canary-"})
    project.write({".bundle/config": '---\r\nBUNDLE_PATH: "vendor"\r\nBUNDLE_GEMS__EXAMPLE__INVALID: "canary-"\r\n'})
    with workspace_of(project, environ=IN_WORKFLOW) as workspace, workspace.copy("HEAD") as copy:
        assert output(copy, "! grep -rl canary- . && ls made/kept vendor/tools/run && grep -c PATH .bundle/config")
        assert workspace.withheld == ["deploy.txt", "made/.npmrc", "made/login"]
        assert copy.snapshot() == workspace.repo.tree_of("HEAD")


def test_a_single_file_of_data_that_a_step_left_may_be_a_secret(project):
    project.commit({"src/main.py": ""})
    shown, data = ["package-lock.json", "src/_speedups.so", "src/_version.py"], ["login", "src/cloud.json", "token.txt"]
    project.write(dict.fromkeys(shown + data, "unknown to Darner"))
    with workspace_of(project, environ=IN_WORKFLOW) as workspace, workspace.copy("HEAD") as copy:
        assert output(copy, "grep -rl unknown * | sort").split() == shown
        assert workspace.withheld == data


def test_outside_a_workflow_uncommitted_work_is_withheld_and_installed_folders_are_not(project):
    project.commit({"server/main.py": ""})
    project.write({"server/forgotten.py": ""})
    venv.create(project.root / "server/env", symlinks=True)
    (project.root / "server/env/.gitignore").unlink(missing_ok=True)
    with workspace_of(project) as workspace, workspace.copy("HEAD") as copy:
        assert output(copy, "server/env/bin/python -c '' && ls server").split() == ["env", "main.py"]
        assert workspace.withheld == ["server/forgotten.py"]
