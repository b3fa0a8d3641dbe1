"""Each tree's own packages and submodules: real installers, against a registry on loopback."""

import json
import subprocess
import sys
import venv

import pytest

from agent.install.environments import LockState
from agent.install.installer import NotSupplied
from gates.license.dependency import Dependency
from tests.support.packages import npm_package, wheel
from tests.support.toolchains import package_manager, require

SHOW = (
    "PYTHONPATH= .venv/bin/python -I -c \"import fancy, importlib.metadata as m; print(fancy.V, m.version('fancy'))\""
)
INSTALLS = {
    "npm": "npm install --no-audit",
    "pnpm": "pnpm install --no-frozen-lockfile --store-dir ../store",
    "yarn": "yarn install --cache-folder ../store",
}


def provide(program, mirrors):
    if program in ("npm", "uv"):
        require(program)
    else:
        mirrors["PATH"] += f":{package_manager(program)}"


@pytest.fixture
def bumped(project, registry):
    """A base that pins fancy 1.0, and a commit that pins 2.0, which the job has installed."""
    registry.publish(wheel("fancy", "V = 1"), wheel("fancy", "V = 2", version="2.0"))
    base = project.commit({".gitignore": ".venv/\n", "requirements.txt": "fancy==1.0\n"})
    venv.create(project.root / ".venv", symlinks=True)
    (site,) = project.root.glob(".venv/lib/*/site-packages")
    (site / "fancy").mkdir()
    (site / "fancy-2.0.dist-info").mkdir()
    (site / "fancy/__init__.py").write_text("V = 2")
    (site / "fancy-2.0.dist-info/METADATA").write_text("Name: fancy\nVersion: 2.0\n")
    (site / "fancy-2.0.dist-info/RECORD").write_text("fancy/__init__.py,,\nfancy-2.0.dist-info/METADATA,,\n")
    return base, project.commit({"requirements.txt": "fancy==2.0\n"})


@pytest.mark.slow
@pytest.mark.parametrize("overlays", [True, False])
def test_each_side_of_a_bump_runs_with_its_own_version(attach, bumped, overlays):
    world = attach(*bumped, overlays=overlays)
    assert [world.run(commit, SHOW) for commit in bumped] == ["1 1.0", "2 2.0"]
    assert [world.environments.of(commit).versions for commit in bumped] == [["fancy 1.0"], ["fancy 2.0"]]
    assert world.environments.changed(*bumped) == [("python", "fancy", "1.0", "2.0")]


@pytest.mark.slow
def test_one_named_version_is_laid_over_a_tree_and_one_that_does_not_exist_is_named(attach, bumped):
    world = attach(bumped[1])
    older, absent = (
        world.environments.with_versions(bumped[1], [Dependency("python", "fancy", version)])
        for version in ("1.0", "99")
    )
    assert world.run(older, SHOW) == "1 1.0"
    assert [str(each) for each in world.environments.installed(older)] == ["fancy 1.0"]
    assert world.environments.of(absent).missing[0].startswith("fancy 99 cannot be installed.")


@pytest.mark.slow
def test_versions_that_differ_between_interpreters_say_whose_they_are(attach, bumped, project):
    venv.create(project.root / "venv", symlinks=True)
    (site,) = project.root.glob("venv/lib/*/site-packages")
    (site / "fancy-1.0.dist-info").mkdir()
    (site / "fancy-1.0.dist-info/METADATA").write_text("Name: fancy\nVersion: 1.0\n")
    base = project.commit({".gitignore": ".venv/\nvenv/\n"})
    loosened = project.commit({"requirements.txt": "fancy>=1.0\n"})
    world = attach(base, loosened, test_command="venv/bin/python -m unittest")
    assert world.environments.of(loosened).versions == ["fancy 1.0 in venv/bin/python", "fancy 2.0 in .venv/bin/python"]


def test_nothing_is_fetched_for_a_fork_or_for_the_model_without_permission(attach, bumped, project, registry):
    fork = project.commit({"requirements.txt": "fancy==3.0\n"})
    world = attach(bumped[1], fork, from_fork=True)
    edited = world.repo.with_files(fork, {"requirements.txt": b"fancy==2.0\nother\n"})
    for tree, name in ((fork, "fancy 3.0"), (edited, "other")):
        (why,) = world.environments.of(tree).missing
        assert why.startswith(f"{name} cannot be installed.")
        assert "`network`" in why
    assert registry.asked == []


def test_a_change_to_requirements_that_the_job_never_installed_needs_nothing(attach, bumped, project, registry):
    docs = "sphinx=={0}\nfancy=={0}\ntheme @ git+https://h.invalid/theme@{0}\n"
    world = attach(base := project.commit({"docs/requirements.txt": docs.format(2)}))
    found = world.environments.of(world.repo.with_files(base, {"docs/requirements.txt": docs.format(3).encode()}))
    assert (found.missing, found.versions, found.layers, registry.asked) == ([], [], (), [])


def test_a_dropped_package_cannot_be_imported(attach, bumped, project):
    dropped = project.commit({"requirements.txt": "# none\n"})
    world = attach(bumped[1], dropped)
    assert "No module named 'fancy'" in world.run(dropped, SHOW)
    assert world.environments.of(dropped).versions == ["fancy removed"]


@pytest.mark.slow
@pytest.mark.parametrize("tool", INSTALLS)
def test_a_javascript_bump_is_installed_and_its_lock_file_renewed(attach, project, registry, mirrors, tool):
    provide(tool, mirrors)
    scripts = {"postinstall": "exit 1"}
    registry.publish(npm_package(registry, "plain", "module.exports = 'plain'"))
    registry.publish(npm_package(registry, "@acme/fancy", "module.exports = 1"))
    registry.publish(npm_package(registry, "@acme/fancy", "module.exports = 2", version="2.0.0", scripts=scripts))

    def manifest(version):
        return json.dumps({"name": "app", "private": True, "dependencies": {"@acme/fancy": version, "plain": "1.0.0"}})

    project.write({".gitignore": "node_modules/\n", "package.json": manifest("^1.0.0")})
    own = {
        "npm_config_cache": str(project.root.parent / "cache"),
        "npm_config_omit_lockfile_registry_resolved": "false",
    }
    own |= {"YARN_REGISTRY": mirrors["npm_config_registry"]}
    subprocess.run(INSTALLS[tool].split(), cwd=project.root, env=mirrors | own, check=True)
    base = project.commit()
    world = attach(base)
    stale = world.repo.with_files(base, {"package.json": manifest("^2.0.0").encode()})
    (state,) = world.environments.lock_states(base, stale)
    assert (state.tool, bool(state.problem), state.checked) == (tool, True, True)

    with pytest.raises(NotSupplied):
        world.environments.renew_locks(base, stale)
    assert "`network`" in world.environments.lock_states(base, stale)[0].not_renewed

    renewed = world.environments.renew_locks(base, stale, permitted=True)
    assert world.environments.allow(renewed).versions == ["@acme/fancy 2.0.0"]
    assert world.environments.lock_states(base, renewed) == [LockState(state.path, tool)]
    use = """touch node_modules/.written && node -p 'require("@acme/fancy") + require("plain")'"""
    assert [world.run(tree, use) for tree in (base, renewed)] == ["1plain", "2plain"]
    old, new = (world.repo.read(tree, state.path).decode() for tree in (base, renewed))
    assert (new.count("http"), new.count(registry.url)) == (old.count("http"), old.count(registry.url))


PYPROJECT = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\ndependencies = ["fancy{}", "plain"]\n'
LOCKING = {
    "uv.lock": ("pyproject.toml", PYPROJECT, "uv lock --no-config --default-index {index}"),
    "requirements.txt": ("requirements.in", "fancy{}\nplain\n", "uv pip compile requirements.in -o requirements.txt"),
    "requirements-dev.txt": (
        "requirements-dev.in",
        "fancy{}\nplain\n",
        "pip-compile --no-emit-options requirements-dev.in",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("lock", LOCKING)
def test_a_python_lock_file_is_renewed_with_its_own_addresses_and_other_versions(
    attach, project, registry, mirrors, lock
):
    manifest, text, line = LOCKING[lock]
    provide(line.split()[0], mirrors)
    registry.publish(wheel("fancy"), wheel("plain"))
    project.write({manifest: text.format(">=1")})
    own = {"UV_DEFAULT_INDEX": mirrors["PIP_INDEX_URL"], "UV_NO_CACHE": "1", "UV_PYTHON": sys.executable}
    command = line.format(index=mirrors["PIP_INDEX_URL"]).split()
    subprocess.run(command, cwd=project.root, env=mirrors | own, check=True)
    registry.publish(wheel("fancy", version="2.0"), wheel("plain", version="2.0"))
    world = attach(base := project.commit())
    stale = world.repo.with_files(base, {manifest: text.format(">=2").encode()})

    renewed = world.environments.renew_locks(base, stale, permitted=True)
    assert world.environments.changed(stale, renewed) == [("python", "fancy", "1.0", "2.0")]
    assert [state.problem for state in world.environments.lock_states(base, renewed)] == [""]
    old, new = (world.repo.read(tree, lock).decode().splitlines() for tree in (base, renewed))
    assert [line for line in new if line not in old and "fancy" not in line and "2.0" not in line] == []
    assert str(new).count("http") == str(new).count(registry.url) == str(old).count("http")


@pytest.mark.slow
@pytest.mark.parametrize("dynamic", ['"version"', '"version", "optional-dependencies"'])
def test_uv_builds_nothing_for_a_project_with_dynamic_metadata(attach, project, registry, dynamic):
    require("uv")
    registry.publish(wheel("fancy"), wheel("fancy", version="2.0"), wheel("plain"), wheel("backend"))
    manifest = PYPROJECT.replace('version = "1"', f"dynamic = [{dynamic}]")
    manifest += '[build-system]\nrequires = ["backend"]\nbuild-backend = "backend"\n'
    own = '[[package]]\nname = "app"\nsource = { editable = "." }\n'
    fancy = f'[[package]]\nname = "fancy"\nversion = "1.0"\nsource = {{ registry = "{registry.url}/simple" }}\n'
    lock = f'version = 1\nrequires-python = ">=3.9"\n{own}{fancy}'
    world = attach(base := project.commit({"pyproject.toml": manifest.format(">=1"), "uv.lock": lock}))
    stale = world.repo.with_files(base, {"pyproject.toml": manifest.format(">=2").encode()})
    if "optional" in dynamic:
        with pytest.raises(NotSupplied, match="cannot be renewed"):
            world.environments.renew_locks(base, stale, permitted=True)
    else:
        renewed = world.environments.renew_locks(base, stale, permitted=True)
        assert own in world.repo.read(renewed, "uv.lock").decode()
        assert world.environments.lock_states(base, renewed) == [LockState("uv.lock", "uv")]
    assert "backend" not in str(registry.asked)


@pytest.mark.slow
def test_poetry_renews_its_lock_file_with_no_trace_of_the_mirror(attach, project, registry, mirrors):
    provide("poetry", mirrors)
    registry.publish(*(wheel(name, version=version) for name in ("fancy", "plain") for version in ("1.0", "2.0")))
    entry = '[[package]]\nname = "{}"\nversion = "1.0"\noptional = false\npython-versions = "*"\nfiles = []\n\n'
    lock = entry.format("fancy") + entry.format("plain") + '[metadata]\nlock-version = "2.0"\ncontent-hash = "0"\n'
    world = attach(base := project.commit({"pyproject.toml": PYPROJECT.format(">=1"), "poetry.lock": lock}))
    stale = world.repo.with_files(base, {"pyproject.toml": PYPROJECT.format(">=2").encode()})

    renewed = world.environments.renew_locks(base, stale, permitted=True)
    assert world.environments.changed(stale, renewed) == [("python", "fancy", "1.0", "2.0")]
    assert world.environments.lock_states(base, renewed) == [LockState("poetry.lock", "poetry")]
    assert b"http" not in world.repo.read(renewed, "poetry.lock")


def test_a_go_module_that_the_cache_lacks_is_named(attach, project):
    require("go")
    base = project.commit({"go.mod": "module app\n\ngo 1.20\n", "main.go": "package main\n\nfunc main() {}\n"})
    needs = {"go.mod": "module app\n\ngo 1.20\n\nrequire example.invalid/lib v1.2.3\n"}
    head = project.commit(needs | {"use.go": 'package main\n\nimport _ "example.invalid/lib"\n'})
    (why,) = attach(base, head).environments.of(head).missing
    assert why.startswith("example.invalid/lib v1.2.3 cannot be installed.")
    assert "`go mod download`" in why


def test_a_jvm_library_is_looked_for_in_the_caches(attach, project, mirrors, tmp_path):
    (cached := tmp_path / "home/.m2/repository/org/acme/lib/1.0").mkdir(parents=True)
    (cached / "lib-1.0.pom").touch()
    mirrors["HOME"] = str(tmp_path / "home")
    commits = [project.commit({"build.gradle": f"implementation 'org.acme:lib:{each}'\n"}) for each in ("1.0", "2.0")]
    old, new = map(attach(*commits).environments.of, commits)
    assert (old.versions, old.missing) == (["org.acme:lib 1.0"], [])
    assert new.missing[0].startswith("org.acme:lib 2.0 cannot be installed.")


def test_a_submodule_is_shown_at_each_trees_own_commit(attach, project):
    def git(*args):
        identity = ["-c", "user.name=T", "-c", "user.email=t@example.invalid"]
        return subprocess.run(["git", "-C", project.root / "lib", *identity, *args], check=True, capture_output=True)

    commits = []
    for value in "12":
        project.write({"lib/value": value, ".gitmodules": ""})
        for args in (["init"], ["add", "."], ["commit", "-m", value]):
            git(*args)
        commits.append(project.commit())
    world = attach(*commits)
    assert [world.run(commit, "cat lib/value") for commit in commits] == ["1", "2"]
    unknown = world.repo.git("mktree", stdin=f"160000 commit {'7' * 40}\tlib\n".encode()).decode().strip()
    assert world.environments.of(unknown).missing[0].startswith("The submodule lib cannot be had at 777777777777.")
