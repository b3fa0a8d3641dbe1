import shutil
import subprocess

import pytest

from agent import __version__
from agent.config.yamlfile import read_yaml
from tests.support.project import Project
from tests.support.shared import ROOT

IMAGE = f"registry.example/darner@sha256:{'a' * 64}"
MAJOR = f"v{__version__.partition('.')[0]}"


@pytest.fixture
def origin(project, tmp_path):
    for name in ("scripts/release", "action.yml", "agent/__init__.py"):
        (project.root / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, project.root / name)
    project.commit()
    origin = Project(tmp_path / "origin")
    origin.commit()
    origin.git("tag", MAJOR)
    project.git("remote", "add", "origin", origin.root)
    return origin


def release(project, *arguments):
    return subprocess.run([project.root / "scripts/release", *arguments], capture_output=True, text=True)


def image_at(repository, ref):
    return read_yaml(repository.git("show", f"{ref}:action.yml").encode(), "action.yml")["runs"]["image"]


def test_released_tags_name_the_published_image_and_the_branch_does_not(project, origin):
    assert release(project, "version").stdout == f"{__version__}\n"
    assert release(project, "tag", IMAGE).returncode == 0
    assert image_at(origin, f"v{__version__}") == image_at(origin, MAJOR) == f"docker://{IMAGE}"
    assert image_at(project, "main") == "Dockerfile"


def test_a_version_is_released_once(project, origin):
    origin.git("tag", f"v{__version__}")
    assert release(project, "tag", IMAGE).returncode
    assert origin.git("rev-parse", MAJOR) == origin.git("rev-parse", "main")
    project.git("fetch", "--tags", "origin")
    assert "has been released" in release(project, "version").stderr


def test_an_image_needs_its_digest(project, origin):
    assert "digest" in release(project, "tag", "registry.example/darner:latest").stderr
    assert origin.git("tag") == MAJOR
