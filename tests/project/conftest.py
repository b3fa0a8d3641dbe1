import json
from textwrap import dedent

import pytest

from agent.config.load import load_settings
from agent.project.choose_job import read_ci
from agent.project.files import ProjectFiles
from agent.project.read import recipe_of


@pytest.fixture
def recipe():
    """The recipe of some files, with a CI job of the given steps. A dict stands for a package's scripts."""

    def read(files, *steps, job="", settings=""):
        texts = {
            path: json.dumps({"scripts": text}) if isinstance(text, dict) else dedent(text)
            for path, text in files.items()
        }
        if steps:
            listed = "".join(f"      - {step}\n" for step in steps)
            texts[".github/workflows/ci.yml"] = (
                f"on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    {job}\n    steps:\n{listed}"
            )
        project = ProjectFiles(texts, lambda path: texts[path].encode())
        return recipe_of(project, read_ci(project, project), load_settings(settings.encode()))

    return read
