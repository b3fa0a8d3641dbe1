"""What a tree needs, and how a lock file keeps its addresses: decisions on plain data."""

import json

import pytest

from agent.install import addresses
from agent.install.declarations import ManifestFile, declares_packages, find_wanted
from agent.install.fetch_tree import safe_configuration
from agent.install.fetching import seconds_to_install
from agent.install.managers import find_locks
from agent.install.npm import NodeModules, fits
from agent.install.python import outermost_owned
from agent.install.python_needs import PythonSite, find_needs, installed_part
from gates.license.dependency import Dependency
from gates.manifests import load, text_of

RELAY = "http://127.0.0.1:1/secret/index/"


def manifests(files):
    return {path: ManifestFile(path, text) for path, text in files.items()}


def wanted(base, change):
    return find_wanted(manifests(base | change), [manifests(base)])


def uv_lock(*packages):
    return "".join(f'[[package]]\nname = "{name}"\nversion = "{version}"\n{more}\n' for name, version, more in packages)


def needs(base, change, **installed):
    """`installed` gives each package's version, and then what it requires."""
    distributions = [{"name": name, "version": each[0], "requires": each[1:]} for name, each in installed.items()]
    markers = {"python_version": "3.11", "python_full_version": "3.11.0", "sys_platform": "linux"}
    site = PythonSite(executable="", site="", scripts="", markers=markers, distributions=distributions)
    (project,) = wanted(base, change)
    return find_needs(installed_part(project, site), site)


@pytest.mark.parametrize(
    ("path", "counts"),
    [
        ("tests/requirements.txt", True),
        ("tests/requirements/py311.txt", True),
        ("packages/ui/package.json", True),
        ("tests/projects/broken/package.json", False),
        ("src/__fixtures__/package.json", False),
        ("examples/demo/requirements.txt", False),
    ],
)
def test_only_the_projects_own_manifests_count(path, counts):
    assert declares_packages(path) is counts


def test_a_workspaces_package_is_installed_from_its_top_unless_it_has_its_own_lock_file():
    base = {"pnpm-workspace.yaml": "packages: [a]", "pnpm-lock.yaml": "", "site/package-lock.json": "{}"}
    new = json.dumps({"dependencies": {"x": "1"}})
    found = wanted(base, {"a/package.json": new, "site/package.json": new})
    assert [(each.folder, each.changed) for each in found] == [("", {"x"}), ("site", {"x"})]


def test_a_catalog_declares_packages():
    (project,) = wanted({"pnpm-workspace.yaml": "catalog: {x: ^1}"}, {"pnpm-workspace.yaml": "catalog: {x: ^2}"})
    assert project.described(project.changed) == ["x ^2"]


@pytest.mark.parametrize(
    ("old", "new", "requirements"),
    [
        ("a>=1", "a>=1.5", []),
        ("a>=1", "a>=3", ["a>=3"]),
        ("a", "a[more]", ["a[more]"]),
        ("a", "a\nb; sys_platform == 'win32'", []),
        ("a\nuser\nabsent==1", "a==1\nuser\nabsent==1", ["a==1", "user"]),
    ],
)
def test_pip_is_asked_only_for_what_changed_and_does_not_fit(old, new, requirements):
    installed = {"a": ["2", "helper; extra == 'more'"], "user": ["1", "a>=2"]}
    assert needs({"requirements.txt": old}, {"requirements.txt": new}, **installed).requirements == requirements


EXTRA = '[project]\ndependencies = ["a"{}]\noptional-dependencies.docs = ["sphinx>={}"]'


@pytest.mark.parametrize(
    ("path", "old", "new", "requirements"),
    [
        ("requirements/dev.txt", "a==1\ntox==1\nvirtualenv==1", "a==2\ntox==2\nvirtualenv==1\nmore", []),
        ("docs/requirements.txt", "a==1\nsphinx", "a==2\nsphinx", []),
        ("docs/requirements.txt", "", "sphinx", []),
        ("docs/requirements.txt", "a==1", "a==2\nsphinx", ["a==2", "sphinx"]),
        ("requirements/constraints.txt", "a==1\ntox==1\nnox==1", "a==2\ntox==2\nnox==1", ["a==2"]),
        ("requirements.txt", "b==1", "b==2", ["b==2"]),
        ("requirements-test.txt", "", "more", ["more"]),
        ("requirements.txt", "b; python_version < '3'", "b", ["b"]),
        ("pyproject.toml", EXTRA.format("", 7), EXTRA.format("", 8), []),
        ("pyproject.toml", EXTRA.format("", 7), EXTRA.format(', "sphinx"', 7), ["sphinx", "sphinx>=7"]),
    ],
)
def test_nothing_is_fetched_for_a_file_or_an_extra_that_the_job_did_not_install(path, old, new, requirements):
    assert needs({path: old} if old else {}, {path: new}, a=["1"]).requirements == requirements


def test_a_file_that_the_job_did_not_install_neither_constrains_nor_removes():
    base = {"requirements.txt": "a==1", "docs/requirements.txt": "sphinx\nb==1\nc"}
    found = needs(
        base, {"requirements.txt": "a==2", "docs/requirements.txt": "sphinx\nb==2"}, a=["1"], b=["1"], c=["1"]
    )
    assert (found.requirements, found.constraints, found.surplus) == (["a==2"], [], [])


@pytest.mark.parametrize(("run_left", "seconds"), [(1800, 900), (400, 300), (100, 100)])
def test_an_installation_gets_half_of_the_time_left_and_never_outlasts_the_run(run_left, seconds):
    assert seconds_to_install(run_left) == seconds


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_manifest_reads_the_same_however_it_was_saved(encoding, line_end):
    files = {
        "requirements.txt": "a==1.0.0 \\\n  --hash=sha256:0\n# Für die Tests",
        "setup.cfg": "[options]\ninstall_requires =\n  a==1.0.0",
        "pnpm-lock.yaml": "packages:\n  a@1.0.0:\n    resolution: {}",
    }
    for path, text in files.items():
        file = ManifestFile(path, text_of(text.replace("\n", line_end).encode(encoding)))
        assert list(map(str, file.dependencies)) == ["a 1.0.0"], path
    assert load("tox.ini", f"[tox]{line_end}a = b".encode(encoding)) == {"tox": {"a": "b"}}


@pytest.mark.parametrize(
    ("path", "text", "error"),
    [
        ("Cargo.toml", "dependencies.a.version = 1", "the entry for a has 1 where text belongs"),
        ("uv.lock", "[[package]]\nname = []", "has [] where text belongs"),
        ("Pipfile", "packages.a.markers = {}", "has {} where text belongs"),
        ("package.json", "[" * 5000, "nested too deeply"),
        ("pnpm-workspace.yaml", "catalog:\n\ta: ^1", "line 2: not valid YAML"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_manifest_says_why(path, text, error):
    assert error in ManifestFile(path, text).error


def test_odd_values_in_configuration_stop_nothing():
    assert safe_configuration("pnpm-workspace.yaml", b"2020-01-02: a", {}) == b'{"2020-01-02": "a"}'
    assert load("a.yml", "a: !!bool maybe") == {}
    files = {"yarn.lock": "", "package.json": '{"workspaces": 1, "dependencies": {"a": "^1"}}'}
    ((lock, yarn),) = find_locks(wanted({}, files)[0], manifests(files))
    assert yarn.disagreement(None, lock, manifests(files)) == "It has no entry for a@^1."


def test_a_lock_file_decides_the_version_for_this_interpreter_and_platform():
    old = uv_lock(("a", "1", ""), ("b", "1", ""), ("windows", "1", ""))
    forks = [
        ("a", version, f"resolution-markers = [\"python_version {sign} '3.12'\"]")
        for version, sign in (("2", "<"), ("3", ">="))
    ]
    found = needs(
        {"uv.lock": old}, {"uv.lock": uv_lock(*forks, ("b", "1", ""), ("windows", "2", ""))}, a=["1"], b=["1"]
    )
    assert (found.requirements, found.constraints) == (["a==2"], ["b==1", "windows==2"])


def test_a_manifest_overrules_a_stale_lock_file():
    base = {"uv.lock": uv_lock(("a", "1", "")), "pyproject.toml": '[project]\ndependencies = ["a"]'}
    found = needs(base, {"pyproject.toml": '[project]\ndependencies = ["a>=2"]'}, a=["1"])
    assert (found.requirements, found.constraints) == (["a>=2"], [])


def test_a_dropped_package_stays_while_another_needs_it():
    base, installed = {"requirements.txt": "a\nb\nc\npytest\nuser"}, {"a": ["1", "b"], "b": ["1"], "c": ["1"]}
    found = needs(base, {"requirements.txt": "user"}, **installed, pytest=["8"], user=["1", "c"])
    assert found.surplus == ["a", "b"]


def test_an_old_package_is_hidden_without_its_neighbours_in_a_namespace():
    paths = ["ns/a/x.py", "ns/a/y.py", "a-1.dist-info/RECORD", "../../bin/a", "/etc/passwd"]
    assert outermost_owned(paths, ["ns/b/x.py"]) == ["a-1.dist-info", "ns/a"]


@pytest.mark.parametrize(
    ("written", "fit"), [("^1.2", True), (">= 1.3 <2", False), ("1.x || 3", True), ("latest", True)]
)
def test_npms_ranges_are_understood(written, fit):
    assert fits("1.2.5", Dependency("npm", "a", range=written)) is fit


def test_only_the_package_that_node_finds_satisfies_a_range(tmp_path):
    for folder, version in (("a", "1.0.0"), ("b/node_modules/a", "2.0.0"), ("b", "1.0.0")):
        (place := tmp_path / "node_modules" / folder).mkdir(parents=True, exist_ok=True)
        (place / "package.json").write_text(json.dumps({"name": place.name, "version": version}))
    (project,) = wanted({}, {"package.json": json.dumps({"dependencies": {"a": "^2", "b": "^1"}})})
    assert NodeModules(tmp_path, "", {}).unmet(project) == {"a"}


def test_a_compiled_requirements_file_follows_the_source_that_its_header_names():
    base = {"requirements/dev.txt": "#    pip-compile -o requirements/dev.txt requirements/base.in\na==1\n"}
    files = base | {"requirements/base.in": "a>=2\n"}
    ((lock, manager),) = find_locks(wanted(base, files)[0], manifests(files))
    assert "no version that fits a >=2" in manager.disagreement(None, lock, manifests(files))


def test_new_tarballs_go_where_their_neighbours_are():
    old = '"https://all.invalid/a/-/a-1.0.0.tgz" "https://own.invalid/npm/@s/b/-/@s/b-1.0.0.tgz#hash"'
    handed = addresses.tarballs_to_relay(old, RELAY)
    assert handed == f'"{RELAY}a/-/a-1.0.0.tgz" "{RELAY}@s/b/-/b-1.0.0.tgz#hash"'
    renewed = f'{handed} "{RELAY}@s/c/-/c-2.0.0.tgz"'
    restored = addresses.tarballs_from_relay(renewed, old, RELAY, lambda _: "https://mirror.invalid/c.tgz")
    assert restored == f'{old} "https://own.invalid/npm/@s/c/-/c-2.0.0.tgz"'


def test_uvs_lock_file_gets_its_own_index_and_host_back():
    kept = '{ url = "https://files.invalid/packages/aa/bb/cc/a-1.whl", hash = "1", size = 5 }'
    old = f'source = {{ registry = "https://index.invalid/simple" }}\n{kept}\n'
    renewed = addresses.uv_to_relay(old, RELAY).replace(kept, f'{{ url = "{RELAY}k/a-1.whl", hash = "1" }}')
    renewed += f'{{ url = "{RELAY}l/b-2.whl", hash = "2" }}'
    mirrored = "https://mirror.invalid/pypi/packages/dd/ee/ff/b-2.whl"
    restored = addresses.uv_from_relay(renewed, old, lambda _: mirrored, *addresses.uv_registries(old))
    assert restored == old + '{ url = "https://files.invalid/packages/dd/ee/ff/b-2.whl", hash = "2" }'


def test_poetrys_lock_file_loses_the_relay_again():
    lock = '[[package]]\nname = "a"\n\n[package.extras]\nb = []\n\n[[package]]\nname = "c"\n\n[metadata]\nx = 1\n'
    handed = addresses.poetry_to_relay(lock, RELAY)
    assert (handed.count("[package.source]"), addresses.poetry_from_relay(handed, RELAY)) == (2, lock)
