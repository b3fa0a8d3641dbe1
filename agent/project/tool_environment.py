"""The environment to build for a call of tox, nox or hatch, where following its configuration does not tell."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from gates.commands.programs import Purpose
from gates.commands.shell import ShellArguments, unquote
from gates.commands.wrappers import LeafCommand, ToolEnvironment
from gates.commands.wrappers.base import environment_purpose

_VARIABLE = re.compile(r"\$\{?(\w+)\}?")


def with_environment(leaf: LeafCommand) -> LeafCommand:
    """Give a call that cannot be followed the environment that its arguments ask for."""
    tool = leaf.program.name.partition(" ")[0]
    if leaf.environment or leaf.purpose is not Purpose.TEST or tool not in ("tox", "nox", "hatch"):
        return leaf
    launch, words = leaf.call.words[: leaf.program.start + 1], leaf.call.words[leaf.program.start + 1 :]
    own = words[: words.index("--")] if "--" in words else words
    if tool == "tox":
        name = _tox_name(own, leaf)
        folder, arguments = posixpath.normpath(f"{leaf.folder}/.tox/{name}"), ["-e", name, "--notest"]
    elif tool == "nox":
        name, folder, arguments = "", "", [*own, "--install-only"]
    else:
        name, folder, arguments = "", "", _hatch_arguments(own)
    return replace(leaf, environment=ToolEnvironment(tool, name, folder, " ".join([*launch, *arguments])))


def in_test_environments(leaves: Sequence[LeafCommand]) -> list[LeafCommand]:
    """Count as tests only those in environments that are named for tests or a Python, if there are any.

    One called `typing` or `docs` may inherit the test command, or run doctests, and lack what the tests need.
    One whose name says nothing also counts, but never as the first.
    """

    def purpose(leaf: LeafCommand) -> Purpose:
        return environment_purpose(leaf.environment.name if leaf.environment else "py")

    tests = [leaf for leaf in leaves if leaf.purpose is Purpose.TEST]
    first = next((index for index, leaf in enumerate(tests) if purpose(leaf) is Purpose.TEST), None)
    if first is None:
        return list(leaves)
    stray = tests[:first] + [leaf for leaf in tests[first:] if purpose(leaf) not in (Purpose.TEST, Purpose.UNKNOWN)]
    return [leaf for leaf in leaves if leaf not in stray]


def _tox_name(words: tuple[str, ...], leaf: LeafCommand) -> str:
    """With no name tox would build every environment, and `py` is the one for the interpreter that is there."""
    given = [
        option[-1].removeprefix("-e")
        for option in ShellArguments.parse(words, ("-e",)).options
        if option[0][:2] == "-e"
    ]
    names = unquote(given[0]) if given else leaf.variables.get("TOXENV") or "py"
    known = _VARIABLE.sub(lambda found: leaf.variables.get(found[1], found[0]), names)
    return known.lstrip("=").partition(",")[0] or "py"


def _hatch_arguments(words: tuple[str, ...]) -> list[str]:
    """Hatch builds an environment when a command first runs in it."""
    if "run" not in words:
        return [*(word for word in words if not word.startswith(("--cover", "--all"))), "--collect-only"]
    start = words.index("run") + 1
    script = next((index for index in range(start, len(words)) if not words[index].startswith(("+", "-"))), start)
    name, colon, _ = unquote(" ".join(words[script : script + 1])).partition(":")
    return [*words[:script], f"{name}:python" if colon else "python", "--version"]
