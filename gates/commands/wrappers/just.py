"""Follows the recipes of a justfile. They are only read, never written out in just's place."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from gates.commands.shell import split_words, unquote
from gates.commands.wrappers.base import (
    Sources,
    TaskBody,
    WrapperCall,
    WrapperUse,
    export,
    folder_of,
    in_turn,
)

_NAMES = ("justfile", "Justfile", ".justfile")
_RECIPE = re.compile(
    r"""(?m)^@?([A-Za-z_][\w-]*)((?:[^:\n"']|"[^"\n]*"|'[^'\n]*')*):(?!=)([^#\n]*).*\n((?:[ \t].*\n|\n)*)"""
)
_VARIABLE = re.compile(r"""(?m)^(export +)?([\w-]+) *:= *(?:env\w*\([^,\n]*, *)?(["'])(.*?)\3\)? *(?:#.*)?$""")


@dataclass(frozen=True)
class _JustRecipe:
    parameters: list[str]
    dependencies: list[str]
    """Each with its arguments."""
    body: str


def offered(folder: str, sources: Sources) -> Iterator[WrapperCall]:
    if path := sources.first(folder, _NAMES):
        for name in _recipes(sources.text(path)):
            if not name.startswith("_"):
                yield WrapperCall("just", name, path, f"just {name}", folder)


def recipes(use: WrapperUse) -> list[TaskBody]:
    overrides = list(takewhile(re.compile(r"\w[\w-]*=").match, use.words))
    options, name, rest = use.task_and_arguments(*overrides)
    path = use.sources.nearest(use.folder, options.values_of("-f", "--justfile") or _NAMES) or ""
    text = use.sources.text(path)
    known = _recipes(text)
    name = name or next(iter(known), "")
    name = dict(re.findall(r"(?m)^alias +(\S+) *:= *(\S+)", text)).get(name, name)
    if name not in known or options.has("-l", "--list", "--fmt", "--summary"):
        return []
    recipe, home = known[name], folder_of(path)
    assignments = _VARIABLE.findall(text)
    values = {variable: value for _, variable, _, value in assignments} | {"justfile_directory()": "."}
    values |= {word.partition("=")[0]: unquote(word).partition("=")[2] for word in overrides}
    taken = len(rest) if any(each[0] in "*+" for each in recipe.parameters) else len(recipe.parameters)
    values |= _bound(recipe.parameters, rest[:taken])
    setup = tuple(export(variable, value) for keyword, variable, _, value in assignments if keyword)
    steps = [*(f"just {needed}" for needed in recipe.dependencies), *_steps(recipe.body)]
    steps += [" ".join(["just", *rest[taken:]])] if rest[taken:] else []
    script = _filled_in(in_turn(steps or ["true"]), values)
    return [TaskBody(use.running(name, path), script, home, setup)]


def _recipes(text: str) -> dict[str, _JustRecipe]:
    found = {}
    for name, parameters, needs, body in _RECIPE.findall(text + "\n"):
        dependencies = [called or plain for called, plain in re.findall(r"\(([^()]*)\)|([\w-]+)", needs)]
        found[name] = _JustRecipe(list(filter(None, split_words(parameters))), dependencies, body)
    return found


def _bound(parameters: Sequence[str], arguments: Sequence[str]) -> dict[str, str]:
    values = {}
    for index, parameter in enumerate(parameters):
        name, _, default = parameter.partition("=")
        given = arguments[index:] if parameter[0] in "*+" else arguments[index : index + 1]
        values[name.lstrip("*+$")] = " ".join(given) or default
    return values


def _steps(body: str) -> list[str]:
    """A recipe with a shebang is one script. Each line of any other has its own shell."""
    lines = [line.strip() for line in re.sub(r"\\\n\s*", " ", body).splitlines() if line.strip()]
    if lines and lines[0].startswith("#!"):
        return ["\n".join(lines[1:])] if re.search(r"sh\b", lines[0]) else []
    return [line.lstrip("@-") for line in lines if not line.lstrip("@").startswith("#")]


def _filled_in(text: str, values: Mapping[str, str]) -> str:
    """An expression that only just can work out is left out."""
    return re.sub(r"\{\{(.*?)\}\}", lambda found: values.get(found[1].strip(), "")[:1000], text)
