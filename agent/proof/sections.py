"""Settings of test runners and checkers inside files that also describe the package."""

import configparser
import io
import json
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from posixpath import basename
from typing import Any

import tomli_w

from agent.config.text import decode

Table = dict[str, Any]


@dataclass(frozen=True)
class Topic:
    """Which keys belong to one kind of tool. A key is matched with its parents, as in `tool.pytest`."""

    keys: re.Pattern[str]
    # The shell lines that start the tool. The scripts and make targets that they name belong to it.
    commands: str = ""


TEST_KEYS = re.compile(
    r"(?:tool[.:])?(?:pytest|coverage|tox)(?::.*)?|testenv.*|tool\.hatch\.envs|project\.entry-points\.pytest11|"
    r"jest.*|vitest|mocha|ava|nyc|c8|scripts\..*test.*"
)
CHECK_KEYS = re.compile(
    r"(?:tool[.:])?(?:ruff|mypy|(?:based)?pyright|ty|pyrefly|black|isort|pylint|flake8|pycodestyle|pydocstyle|bandit|"
    r"codespell|importlinter|tox)(?:[-:.].*)?|testenv.*|tool\.hatch\.envs|(?:workspace\.)?lints|"
    r"eslint.*|prettier|stylelint|xo|standard"
)


def _read_ini(text: str) -> Table:
    parser = configparser.RawConfigParser(strict=False)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    parser.read_string(text)
    return {name: dict(parser[name]) for name in parser.sections()}


def _write_ini(table: Table) -> str:
    parser = configparser.RawConfigParser()
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    parser.read_dict(table)
    parser.write(text := io.StringIO())
    return text.getvalue()


_FORMATS: dict[str, tuple[Callable[[str], Any], Callable[[Table], str]]] = {
    "pyproject.toml": (tomllib.loads, tomli_w.dumps),
    "Cargo.toml": (tomllib.loads, tomli_w.dumps),
    "setup.cfg": (_read_ini, _write_ini),
    "package.json": (json.loads, lambda table: json.dumps(table, indent=2)),
}
_MAKEFILES = ("Makefile", "makefile", "GNUmakefile")


def is_shared(path: str) -> bool:
    return basename(path) in (*_FORMATS, *_MAKEFILES)


def read_table(path: str, data: bytes | None) -> Table:
    """Empty where the file is absent or malformed: the tool that reads it will say so."""
    read, _ = _FORMATS.get(basename(path)) or _FORMATS["pyproject.toml" if path.endswith(".toml") else "setup.cfg"]
    try:
        table = read(decode(data or b""))
    except (ValueError, configparser.Error):
        return {}
    return table if isinstance(table, dict) else {}


def with_settings(path: str, source: bytes, donor: bytes, topic: Topic) -> bytes:
    """`source` with the topic's settings as `donor` has them. Equal settings give equal bytes."""
    if basename(path) in _MAKEFILES:
        return _with_targets(source, donor, topic.commands)
    own, given = read_table(path, source), read_table(path, donor)
    named = {f"scripts.{when}{name}" for name in scripts_run(given, topic.commands) for when in ("", "pre", "post")}
    _, write = _FORMATS[basename(path)]
    return write(_merged(own, given, lambda key: key in named or bool(topic.keys.fullmatch(key)))).encode()


def scripts_run(manifest: Table, commands: str) -> dict[str, str]:
    """The scripts of a package.json that these shell lines start, directly or through each other."""
    scripts = manifest.get("scripts")
    found: dict[str, str] = {}
    while isinstance(scripts, dict):
        words = re.findall(
            r"\b(?:npm|pnpm|yarn|bun)\s+(?:-\S+\s+|run\s+)*([\w:.-]+)", "\n".join([commands, *found.values()])
        )
        more = {word: str(scripts[word]) for word in words if word in scripts and word not in found}
        if not more:
            break
        found |= more
    return found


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
