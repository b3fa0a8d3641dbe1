"""The sample project that the released data belongs to, and the fields that commands print for it with `--json`."""

import subprocess
from pathlib import Path

from tests.support.project import Project

RELEASED = Path(__file__).with_name("released")
COMMANDS = {
    "prove": ["--base", "HEAD^", "--kind", "bug"],
    "gates": ["--base", "HEAD^"],
    "triage": ["--base", "HEAD^"],
    "doctor": [],
    "init": [],
    "locate": ["--issue-file", "calc.py"],
    "map": [],
    "sandbox": ["--", "true"],
    "junit": [RELEASED / "report.xml"],
    "logs": [RELEASED / "report.xml"],
    "resume": ["../finished"],
    "trace": ["../finished"],
    "eval report": ["../evaluation"],
}


def sample_project(folder):
    """Two commits with fixed ids: the second fixes `double`, and `add` is still wrong."""
    project = Project(folder / "project")
    with (RELEASED / "project.fast-import").open("rb") as history:
        subprocess.run(["git", "fast-import", "--quiet"], cwd=project.root, stdin=history, check=True)
    project.git("reset", "--quiet", "--hard")
    return project


def printed_fields(project, command):
    printed = project.darner(*command.split(), "--json", *COMMANDS[command]).json
    assert "error" not in printed, printed
    return sorted(set(field_paths(printed)))


def field_paths(value, path=""):
    if isinstance(value, list):
        for item in value:
            yield from field_paths(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{path}{key}"
            yield from field_paths(item, f"{path}{key}.")
