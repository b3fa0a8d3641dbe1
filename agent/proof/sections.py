"""Settings of test runners and checkers inside files that also describe the package."""

import configparser
import io
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from posixpath import basename

import tomli_w

from gates.commands.wrappers import follow
from gates.manifests import MAKEFILES, Table, load, package_scripts


@dataclass(frozen=True)
class Topic:
    """Which keys belong to one kind of tool. A key is matched with its parents, as in `tool.pytest`."""

    keys: re.Pattern[str]
    # The shell lines that start the tool. The scripts and make targets that they name belong to it.
    commands: str = ""


def _write_ini(table: Table) -> str:
    parser = configparser.RawConfigParser()
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    parser.read_dict(table)
    parser.write(text := io.StringIO())
    return text.getvalue()


_WRITERS: dict[str, Callable[[Table], str]] = {
    "pyproject.toml": tomli_w.dumps,
    "Cargo.toml": tomli_w.dumps,
    "setup.cfg": _write_ini,
    "package.json": lambda table: json.dumps(table, indent=2),
}


def is_shared(path: str) -> bool:
    return basename(path) in (*_WRITERS, *MAKEFILES)


def with_settings(path: str, source: bytes, donor: bytes, topic: Topic) -> bytes:
    """`source` with the topic's settings as `donor` has them. Equal settings give equal bytes."""
    if basename(path) in MAKEFILES:
        return _with_targets(source, donor, topic.commands)
    own, given = load(path, source), load(path, donor)
    named = {f"scripts.{when}{name}" for name in scripts_run(given, topic.commands) for when in ("", "pre", "post")}
    write = _WRITERS[basename(path)]
    return write(_merged(own, given, lambda key: key in named or bool(topic.keys.fullmatch(key)))).encode()


def scripts_run(manifest: Table, commands: str) -> dict[str, str]:
    """The scripts of a package.json that these shell lines start, directly or through each other."""
    scripts = package_scripts(manifest)
    data = json.dumps({"scripts": scripts}).encode()
    # The manifest's folder is not known here, so it stands for that of any folder that the lines go to.
    leaves = follow(commands, ".", lambda path: data if basename(path) == "package.json" else None)
    names = [task.task for leaf in leaves for task in leaf.via]
    # A call that cannot be followed, as into a workspace's packages, still names its script.
    names += [word for leaf in leaves if leaf.program.by_name for word in leaf.call.values[leaf.program.start + 1 :]]
    return {name: scripts[name] for name in names if name in scripts}


def _merged(own: Table, given: Table, is_given: Callable[[str], bool], prefix: str = "") -> Table:
    merged = {}
    for key in [*own, *(key for key in given if key not in own)]:
        mine, theirs = own.get(key, {}), given.get(key, {})
        if is_given(prefix + key):
            continue
        if not isinstance(mine, dict):
            merged[key] = mine
        elif inner := _merged(mine, theirs if isinstance(theirs, dict) else {}, is_given, f"{prefix}{key}."):
            merged[key] = inner
        elif key in own and not mine:
            merged[key] = mine
    return merged | {key: value for key, value in given.items() if is_given(prefix + key)}


def _with_targets(source: bytes, donor: bytes, commands: str) -> bytes:
    for target in re.findall(r"\bmake\s+(?:-\S+\s+)*([\w-]+)", commands):
        recipe = re.compile(rb"^(" + re.escape(target.encode()) + rb"\s*:.*\n)((?:\t.*\n?)*)", re.MULTILINE)
        if (given := recipe.search(donor)) and (own := recipe.search(source)):
            source = source[: own.start(2)] + given[2] + source[own.end(2) :]
    return source
