from types import SimpleNamespace

import pytest

from agent.domain.diagnosis import PackageChange
from agent.install.declarations import Declared
from agent.pipeline.red_ci.version_fixes import _capped_tree
from agent.pipeline.red_ci.versions import capped
from agent.workspace.repository import open_repository
from gates.license.dependency import Dependency

PROJECT = '[project]\nname = "shop"\nkeywords = ["fancy-lib"]\ndependencies = ["{}", "fancy-lib-extra"]\n'
POETRY = "[tool.poetry.dependencies]\nfancy-lib = {}\n"


@pytest.mark.parametrize(
    ("path", "form", "before", "after"),
    [
        ("requirements.txt", "{}\nother\n", "fancy-lib", "fancy-lib<2"),
        ("requirements.txt", "\ufeff{}\r\nother\r\n", "Fancy_Lib >= 1", "Fancy_Lib >= 1,<2"),
        ("requirements.txt", "{} ; os_name == 'posix'  # why", "fancy.lib[all]>=1", "fancy.lib[all]>=1,<2"),
        ("requirements.txt", "# fancy-lib\n{}\n", "fancy-lib-extra", "fancy-lib-extra"),
        ("pyproject.toml", PROJECT, "fancy-lib", "fancy-lib<2"),
        ("pyproject.toml", POETRY, '"*"', '"<2"'),
        ("pyproject.toml", POETRY, '{version = ">=1", optional = true}', '{version = ">=1,<2", optional = true}'),
        ("package.json", '{{"dependencies": {{"fancy-lib": "{}"}}}}', ">=1", ">=1 <2"),
    ],
)
def test_a_cap_changes_the_packages_own_entry_and_nothing_else(path, form, before, after):
    package = Dependency("npm" if path == "package.json" else "python", "fancy-lib")
    assert capped(path, form.format(before), package, "<2") == form.format(after)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_capped_file_keeps_its_encoding(project, encoding):
    start = project.commit({"requirements.txt": "a>=1\r\n".encode(encoding)})
    environments = SimpleNamespace(
        declared=lambda _: [Declared(Dependency("python", "a"), "requirements.txt")],
        renew_locks=lambda _, tree, permitted: tree,
        allow=lambda _: None,
    )
    with open_repository(project.root) as repo:
        run = SimpleNamespace(repo=repo, task=SimpleNamespace(start=start))
        tree = _capped_tree(run, environments, [(PackageChange(ecosystem="python", name="a", old="1", new="2"), "<2")])
        assert repo.read(tree, "requirements.txt") == "a>=1,<2\r\n".encode(encoding)
