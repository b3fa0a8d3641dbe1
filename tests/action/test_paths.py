import pytest

from agent.action.paths import checkout
from agent.errors import BadInput
from tests.support.project import Project

OURS, OTHER = "https://github.example/acme/shop", "https://github.example/acme/tools.git"


def found(workspace, origins):
    for folder, origin in origins.items():
        Project(workspace / folder).git("remote", "add", "origin", origin)
    return str(checkout({"GITHUB_WORKSPACE": str(workspace), "GITHUB_REPOSITORY": "Acme/shop"}).relative_to(workspace))


@pytest.mark.parametrize(
    ("origins", "expected"),
    [
        ({".": OURS, "base": OURS}, "."),
        ({"a-tools": OTHER, "go/src/github.example/acme/shop": OURS}, "go/src/github.example/acme/shop"),
        ({".": OTHER, "app": f"{OURS}.git"}, "app"),
        ({"fork": "https://github.example/someone/shop", "fork/submodule": OTHER}, "fork"),
    ],
)
def test_the_repositorys_checkout_is_found_in_the_workspace(tmp_path, origins, expected):
    assert found(tmp_path, origins) == expected


@pytest.mark.parametrize(("origins", "said"), [({}, "no checkout"), ({"base": OURS, "head": OURS}, "base, head")])
def test_no_checkout_or_several_are_refused(tmp_path, origins, said):
    with pytest.raises(BadInput, match=said):
        found(tmp_path, origins)
