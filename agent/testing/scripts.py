"""Looks through `npm test` and `make test` to the command that they run."""

import json
import posixpath
import re
import shlex
from collections.abc import Callable
from typing import Any

from agent.config.text import decode
from agent.testing.shell import Call, calls, splice, unquote

Read = Callable[[str], bytes | None]

_MAX_DEPTH = 4
_FOLDER_OPTIONS = frozenset({"--prefix", "-C", "--dir", "--cwd"})
_SILENT_OPTIONS = frozenset({"-s", "--silent", "--if-present", "run", "run-script"})
_WORKSPACE_OPTIONS = re.compile(r"-(?:w|ws|r|F|-workspaces?|-filter|-recursive)(?:=.*)?")


def expand_scripts(line: str, folder: str, read: Read, depth: int = _MAX_DEPTH) -> str:
    """The line with package scripts and plain make recipes written out, so that a runner's arguments can be changed."""
    edits = []
    for call in calls(line, folder) if depth else ():
        if body := _package_script(call, read) or _make_recipe(call, read):
            exports = "".join(f"export {word}; " for word in call.words[: call.program])
            edits.append((call, f"( {exports}{expand_scripts(body, call.folder, read, depth - 1)}\n)"))
    return splice(line, edits)


def read_package(data: bytes | None) -> dict[str, Any]:
    """A package.json; empty when it is missing or malformed."""
    try:
        package = json.loads(decode(data or b"{}"))
    except (ValueError, RecursionError):
        return {}
    return package if isinstance(package, dict) else {}


def scripts_of(package: dict[str, Any]) -> dict[str, str]:
    scripts = package.get("scripts")
    return {name: body for name, body in scripts.items() if isinstance(body, str)} if isinstance(scripts, dict) else {}


def _package_script(call: Call, read: Read) -> str | None:
    words = list(call.words[call.program :])
    if not words or words.pop(0) not in ("npm", "pnpm", "yarn"):
        return None
    own = words[: words.index("--")] if "--" in words else words
    if any(_WORKSPACE_OPTIONS.fullmatch(word) for word in own):
        return None
    folder = "."
    while words and (words[0] in _SILENT_OPTIONS or (words[0] in _FOLDER_OPTIONS and len(words) > 1)):
        folder = unquote(words.pop(0)) if words.pop(0) in _FOLDER_OPTIONS else folder
    home = posixpath.normpath(posixpath.join(call.folder, folder))
    scripts = scripts_of(read_package(read(posixpath.join(home, "package.json"))))
    name = unquote(words[0]) if words else ""
    if name not in scripts:
        return None
    main = " ".join([scripts[name], *(word for word in words[1:] if word not in ("--", "--silent"))])
    steps = [f"( {step}\n)" for step in (scripts.get(f"pre{name}"), main, scripts.get(f"post{name}")) if step]
    # What a package manager does for a script: the programs of every node_modules above it come first.
    folders = ["$PWD" + "/.." * level for level in range(1 if home == "." else home.count("/") + 2)]
    path = ":".join(f"{each}/node_modules/.bin" for each in folders)
    environment = f'export PATH="{path}:$PATH" npm_lifecycle_event={shlex.quote(name)}'
    if read(".pnp.cjs") is not None:  # Yarn's Plug'n'Play has no node_modules, and only Yarn can start its programs
        steps = [re.sub(r"(?<![\w./-])(jest|vitest)(?![\w./-])", r"yarn \1", step, count=1) for step in steps]
    return " && ".join([f"cd {shlex.quote(folder)}", environment, *steps])


def _make_recipe(call: Call, read: Read) -> str | None:
    """Only a recipe that means the same without make: no prerequisites, variables or exports."""
    words = call.words[call.program :]
    if len(words) != 2 or words[0] != "make":
        return None
    makefile = decode(read(posixpath.normpath(f"{call.folder}/Makefile")) or b"")
    rules = re.findall(rf"^{re.escape(words[1])} *:(.*)\n((?:\t.*\n?)*)", makefile, re.MULTILINE)
    if len(rules) != 1 or re.search(r"^(?:export|-?include|SHELL|\.ONESHELL|\.EXPORT)", makefile, re.MULTILINE):
        return None
    prerequisites, recipe = rules[0]
    steps = [step.strip().lstrip("@") for step in recipe.replace("\\\n", " ").splitlines() if step.strip()]
    if prerequisites.partition("#")[0].strip() or "$" in recipe or any(step.startswith(("-", "#")) for step in steps):
        return None
    return " && ".join(f"( {step}\n)" for step in steps)
