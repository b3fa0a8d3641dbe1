"""requirements/ is in step with pyproject.toml. If not, run scripts/lock."""

import re
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.shared import ROOT

PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
RUNTIME, EXTRAS = PYPROJECT["project"]["dependencies"], PYPROJECT["project"]["optional-dependencies"]
WANTED = {
    "runtime": RUNTIME,
    "semantic": RUNTIME + EXTRAS["semantic"],
    "dev": RUNTIME + EXTRAS["dev"],
    "build": PYPROJECT["dependency-groups"]["build"] + PYPROJECT["build-system"]["requires"],
}
PIN = re.compile(r"([\w.-]+)==(\S+)(?: ; [^\\]+?)?(?: +--hash=sha256:[0-9a-f]{64})+")


def pins(name):
    lines = (ROOT / f"requirements/{name}.txt").read_text().replace("\\\n", "").splitlines()
    assert [line for line in lines if not PIN.fullmatch(line)] == [], "Only pins with hashes, and no index, belong here"
    return {PIN.fullmatch(line).groups() for line in lines}


@pytest.mark.parametrize("name", WANTED)
def test_every_dependency_is_pinned_within_its_range(name):
    pinned = pins(name)
    for wanted in map(Requirement, WANTED[name]):
        versions = [version for package, version in pinned if package == canonicalize_name(wanted.name)]
        assert versions, f"{wanted} is not in requirements/{name}.txt. Run scripts/lock."
        assert all(version in wanted.specifier for version in versions), f"{wanted} has changed. Run scripts/lock."


@pytest.mark.parametrize("name", ["dev", "semantic"])
def test_the_images_versions_are_the_tested_ones(name):
    assert pins("runtime") <= pins(name)
