"""Shell lines that make Python tests use the right environment, and the code of the tree under test."""

import posixpath
import re
import shlex

from agent.project.files import manifest
from agent.testing.runners.base import Folder
from gates.commands.wrappers import ToolEnvironment
from gates.manifests import table_at

HATCH_FOLDER = ".hatch"
"""Where the workflow has hatch put its environment, which it would otherwise keep outside the checkout."""
TOOL_ENVIRONMENTS = (".tox/*", ".nox/*", "*/.tox/*", "*/.nox/*", HATCH_FOLDER, f"*/{HATCH_FOLDER}")
"""Patterns for where tox, nox and hatch build their environments in a checkout."""

_COMPILED = re.compile(r"\.(?:c|cc|cpp|pyx|rs)$")


def activation(environment: ToolEnvironment, tool_folder: str, folder: str) -> str:
    """Return a line, for `folder`, that activates the environment which a tool built from `tool_folder`.

    A tool may add the interpreter's version to the name, so any other that it built there will do.
    """
    home = HATCH_FOLDER if environment.tool == "hatch" else f".{environment.tool}/"
    named = environment.folder if environment.tool != "hatch" else ""
    places = [named, named and f"{named}*", posixpath.join(tool_folder, home) + "*"]
    patterns = [_pattern(posixpath.relpath(f"/{place}", f"/{folder}")) for place in places if place]
    found = 'export VIRTUAL_ENV="$PWD/$venv" PATH="$PWD/$venv/bin:$PATH"; break'
    return f'for venv in {" ".join(patterns)}; do if [ -x "$venv/bin/python" ]; then {found}; fi; done'


def source_path(project: Folder, folder: str, *, flat: bool) -> str:
    """Return a line, for `folder`, that puts the project's source before any wheel of it that was installed.

    With `flat`, that is also done for packages at the project's top. Compiled packages only work as installed.
    """
    if not {"pyproject.toml", "setup.py", "setup.cfg"} & project.files:
        return ""
    if any(_COMPILED.search(path) for path in project.files if not path.startswith(("test", "doc", "example"))):
        return ""
    has_packages = (name for name in ("src", "lib") if _holds_packages(project, name))
    source = next(has_packages, "." if flat else None)
    if source is None:
        return ""
    path = posixpath.relpath(f"/{project.path}/{source}", f"/{folder}")
    return f'export PYTHONPATH="$PWD"/{shlex.quote(path)}"${{PYTHONPATH:+:$PYTHONPATH}}"'


def is_configured(tool: str, folder: Folder) -> bool:
    """Tell whether the folder has the configuration from which a tool builds its environments."""
    if tool != "tox":
        return bool({"noxfile.py", "pyproject.toml", "hatch.toml"} & folder.files)
    inside = table_at(manifest(folder, "pyproject.toml"), "tool", "tox") or "tox:tox" in manifest(folder, "setup.cfg")
    return bool(inside or {"tox.ini", "tox.toml"} & folder.files)


def _holds_packages(project: Folder, name: str) -> bool:
    """A folder that is itself a package is imported through the project's top."""
    inside = (path for path in project.files if path.startswith(f"{name}/") and path.count("/") == 2)
    return f"{name}/__init__.py" not in project.files and any(path.endswith("/__init__.py") for path in inside)


def _pattern(path: str) -> str:
    return shlex.quote(path.removesuffix("*")) + "*" if path.endswith("*") and path != "*" else shlex.quote(path)
