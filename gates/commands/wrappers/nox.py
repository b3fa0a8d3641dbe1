"""Follows nox's sessions to the commands that they spell out, without running the noxfile."""

import ast
import re
import shlex
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from gates.commands.shell import ShellArguments, unquote
from gates.commands.table import VALUED_OPTIONS
from gates.commands.wrappers.base import (
    NotFollowable,
    Sources,
    TaskBody,
    ToolEnvironment,
    WrapperCall,
    WrapperUse,
    activation,
    environment_purpose,
    join,
)

_Values = dict[str, list[str]]
_MAX_WORDS = 500


@dataclass(frozen=True)
class _NoxSession:
    name: str
    function: ast.FunctionDef
    options: Mapping[str, ast.expr]
    is_parametrized: bool


def offered(folder: str, sources: Sources) -> Iterator[WrapperCall]:
    path = join(folder, "noxfile.py")
    for session in _sessions(_parse(sources.text(path))):
        command = f"nox -s {shlex.quote(session.name)}"
        yield WrapperCall("nox", session.name, path, command, folder, environment_purpose(session.name))


def sessions(use: WrapperUse) -> list[TaskBody]:
    own, passed = use.split_filled_in()
    given = ShellArguments.parse(own, {*VALUED_OPTIONS["nox"], "-p", "-P", "--python", "--force-python"})
    if given.has("--install-only", "-l", "--list", "--list-sessions", "-k", "--keywords", "-t", "--tags"):
        return []
    path = join(use.folder, *given.values_of("-f", "--noxfile") or ["noxfile.py"])
    module = _parse(use.sources.text(path))
    constants: _Values = {"session.posargs": [unquote(word) for word in passed]}
    for statement in module.body:
        _note_assignment(statement, constants)
    known = _sessions(module)
    named = [*map(unquote, given.operands), *filter(None, given.values_of("--session", "--sessions"))]
    named = (
        named or re.findall(r"[^,]+", use.variables.get("NOXSESSION", "")) or constants.get("nox.options.sessions", [])
    )
    defaults = [each.name for each in known if getattr(each.options.get("default"), "value", True)]
    bodies = []
    for name in named or defaults:
        fitting = [each for each in known if re.fullmatch(rf"{re.escape(each.name)}(?:-(?:\d|pypy|\$).*|\(.*)?", name)]
        script = "\n".join(_commands(fitting[0].function, module, dict(constants))) if fitting else ""
        if not script:
            return []
        folder = _folder(fitting[0], name, given.values_of("-p", "-P", "--python", "--force-python"), constants)
        choice = " ".join([*given.options_without("-s", "-e", "--session", "--sessions"), "-s", shlex.quote(name)])
        environment = ToolEnvironment("nox", name, folder and join(use.folder, folder), f"nox {choice} --install-only")
        wrapper = use.running(name, path, environment_purpose(name))
        bodies.append(
            TaskBody(wrapper, script, use.folder, activation(folder) if folder else (), environment=environment)
        )
    return bodies


def _parse(text: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise NotFollowable from None


def _sessions(module: ast.Module) -> list[_NoxSession]:
    found = []
    for function in (statement for statement in module.body if isinstance(statement, ast.FunctionDef)):
        decorators = {ast.unparse(getattr(each, "func", each)).split(".")[-1]: each for each in function.decorator_list}
        if "session" in decorators:
            options = {each.arg: each.value for each in getattr(decorators["session"], "keywords", ())}
            name = "".join(_words(options["name"], {})) if "name" in options else function.name
            found.append(_NoxSession(name, function, options, "parametrize" in decorators))
    return found


def _folder(session: _NoxSession, name: str, pythons: Sequence[str], constants: _Values) -> str:
    """Where nox builds the environment. Empty if the name stands for several, or for none."""
    python = session.options.get("python") or session.options.get("py")
    if session.is_parametrized or "$" in name or getattr(python, "value", None) is False:
        return ""
    if name == session.name and python is not None and not isinstance(python, ast.Constant):
        versions = pythons or _words(python, constants)
        name = f"{name}-{versions[0]}" if len(versions) == 1 else ""
    return name and f".nox/{name.replace('.', '-')}"


def _commands(
    function: ast.FunctionDef, module: ast.Module, values: _Values, *, is_helper: bool = False
) -> Iterator[str]:
    """The `session.run` calls of a function, and of the module's functions that it calls itself."""
    helpers = {each.name: each for each in module.body if isinstance(each, ast.FunctionDef) and not is_helper}
    nodes = [node for node in ast.walk(function) if isinstance(node, ast.Assign | ast.Call)]
    for node in sorted(nodes, key=lambda node: (node.lineno, node.col_offset)):
        if isinstance(node, ast.Assign):
            _note_assignment(node, values)
        elif isinstance(node.func, ast.Name) and node.func.id in helpers:
            yield from _commands(helpers[node.func.id], module, dict(values), is_helper=True)
        elif re.fullmatch(r"(?:session|s)\.run", ast.unparse(node.func)) and node.args and _words(node.args[0], values):
            variables = next((each.value for each in node.keywords if each.arg == "env"), None)
            pairs = zip(variables.keys, variables.values, strict=True) if isinstance(variables, ast.Dict) else ()
            known = [[*_words(name, values), *_words(value, values)] for name, value in pairs if name]
            assignments = [f"{pair[0]}={shlex.quote(pair[1])}" for pair in known if len(pair) == 2]
            yield " ".join([*assignments, shlex.join(word for each in node.args for word in _words(each, values))])


def _note_assignment(statement: ast.stmt, values: _Values) -> None:
    if isinstance(statement, ast.Assign):
        values[ast.unparse(statement.targets[0])] = _words(statement.value, values)[:_MAX_WORDS]


def _words(node: ast.expr, values: _Values) -> list[str]:
    """The strings that an expression stands for. What only running it would tell is left out."""
    match node:
        case ast.Constant(value=str(text)):
            return [text]
        case ast.Starred(value=inner):
            return _words(inner, values)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [word for item in items for word in _words(item, values)]
        case ast.BoolOp(op=ast.Or(), values=choices):
            return next(filter(None, (_words(choice, values) for choice in choices)), [])
        case ast.IfExp(test=test, body=yes, orelse=no):
            return _words(yes if _words(test, values) else no, values)
        case ast.Name() | ast.Attribute():
            return values.get(ast.unparse(node), [])
    return []
