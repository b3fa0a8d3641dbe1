"""Follows the scripts of a package.json, under npm, pnpm, Yarn and Bun and the tools that run several at once."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from gates.commands.programs import classify
from gates.commands.shell import ShellArguments, calls, splice, unquote, word_set
from gates.commands.table import TASK_RUNNERS
from gates.commands.wrappers.base import (
    Sources,
    TaskBody,
    WrapperCall,
    WrapperUse,
    export,
    folder_of,
    join,
    upwards,
)
from gates.commands.wrappers.node_workspaces import chosen_packages, manager_of
from gates.manifests import package_scripts, table_at, text_at

_RUN = ("run", "run-script")
_NPM_SHORTHANDS = {"test": "test", "t": "test", "tst": "test", "start": "start"}
# Without `run`, these are the manager's own commands even if a script has the name.
_BUILT_IN = word_set("install i ci add remove update publish pack exec dlx x link audit config version")
_BUILT_INTO_BUN = word_set("test build")
_CONCURRENTLY_VALUED = word_set("-n --names -c --prefix-colors -p --prefix -s --success -m --max-processes --hide")
_MAX_PATTERN_REPEATS = 4


def offered(folder: str, sources: Sources) -> Iterator[WrapperCall]:
    path, manager = join(folder, "package.json"), manager_of(folder, sources)
    for name in package_scripts(sources.table(path)):
        command = f"{manager} test" if name == "test" and manager != "bun" else f"{manager} run {shlex.quote(name)}"
        yield WrapperCall(manager, name, path, command, folder)


def package_script(use: WrapperUse) -> list[TaskBody]:
    """`npm test`, `pnpm -r run build`, `yarn workspace a test`, `node --run lint` and their like."""
    options, name, arguments = _read_arguments(use)
    folder = join(use.folder, *options.values_of("--prefix", "-C", "--dir", "--cwd"))
    if not name:
        return []
    packages = chosen_packages(use.tool, options, folder, use.sources)
    if packages is not None:
        command = " ".join([use.tool, "run", shlex.quote(name), *(["--"] * (use.tool == "npm")), *arguments])
        having = [each for each in packages if _names(use.tool, name, _scripts(use.sources, each))]
        wrapper = use.running(name, join(folder, "package.json"))
        return [TaskBody(wrapper, command.removesuffix(" --"), each, is_exact=True) for each in having]
    at_root = use.tool == "pnpm" and options.has("-w", "--workspace-root")
    path = use.sources.nearest(folder, ["pnpm-workspace.yaml" if at_root else "package.json"])
    if path is None:
        return []
    home = folder_of(path)
    names = _names(use.tool, name, _scripts(use.sources, home))
    if not names and options.has("--if-present"):
        return [TaskBody(use.running("", path), "true", home, is_exact=True)]
    return [body for each in names for body in _bodies(use, home, each, arguments, is_alone=names == [name])]


def run_all(use: WrapperUse) -> list[TaskBody]:
    """`run-s lint 'test:*'`. Scripts that would run in parallel run in turn."""
    path = use.sources.nearest(use.folder, ["package.json"])
    end = use.words.index("--") if "--" in use.words else len(use.words)
    own = ShellArguments.parse(use.words[:end], {"--max-parallel", "--npm-path"})
    home = folder_of(path or "")
    commands = []
    for operand in own.operands:
        pattern, _, arguments = unquote(operand).partition(" ")
        arguments = re.sub(r"\{[@*]\}", lambda _: " ".join(use.words[end + 1 :]), arguments)
        names = [name for name in _scripts(use.sources, home) if _matches(name, pattern)]
        if not names and "*" not in pattern:
            return []
        commands += [f"npm run {shlex.quote(name)} {arguments}".strip() for name in names]
    is_in_turn = use.tool != "run-p" and not own.has("-p", "--parallel", "-r", "--race")
    return _together(use, path or "", list(dict.fromkeys(commands)), is_in_turn=is_in_turn)


def concurrently(use: WrapperUse) -> list[TaskBody]:
    """`concurrently 'npm:test:*' 'tsc --noEmit'`."""
    path = use.sources.nearest(use.folder, ["package.json"])
    scripts = _scripts(use.sources, folder_of(path or ""))
    commands = []
    for operand in map(unquote, ShellArguments.parse(use.words, _CONCURRENTLY_VALUED).operands):
        short = re.fullmatch(r"(npm|pnpm|yarn|bun):([^\s(]+)(?:\(!(.*)\))?(.*)", operand)
        if short is None:
            commands.append(operand)
            continue
        names = [name for name in scripts if fnmatchcase(name, short[2]) and not (short[3] and short[3] in name)]
        commands += [f"{short[1]} run {shlex.quote(name)}{short[4]}" for name in names]
    return _together(use, path or "", commands, is_in_turn=False)


def _together(use: WrapperUse, path: str, commands: list[str], *, is_in_turn: bool) -> list[TaskBody]:
    # A server that runs beside the tests never ends, so it cannot go before them.
    is_exact = is_in_turn or not re.search(r"serve|start|watch|\bdev\b|wait-on", " ".join(commands))
    return [TaskBody(use.running("", path), command, use.folder, is_exact=is_exact) for command in commands]


def _read_arguments(use: WrapperUse) -> tuple[ShellArguments, str, Sequence[str]]:
    """The manager's options, the script's name, and the script's arguments. The name is empty if no script runs."""
    if use.tool == "npm":
        options, passed = use.split()
        first, *rest = [*map(unquote, options.operands)] or [""]
        if first in _RUN and rest:
            return options, rest[0], [*options.operands[2:], *passed]
        return options, _NPM_SHORTHANDS.get(first, ""), [*options.operands[1:], *passed]
    if use.tool == "node" and use.words[:1] != ("--run",):
        return ShellArguments((), ()), "", ()
    skipped = [*_RUN, "recursive", "workspaces", "foreach"]
    if use.words[:1] == ("workspace",):
        skipped += use.words[:2]
    options, name, arguments = use.task_and_arguments(*skipped)
    built_in = _BUILT_IN | _BUILT_INTO_BUN if use.tool == "bun" else _BUILT_IN
    if name in built_in and "run" not in options.operands:
        name = ""
    name = "test" if use.tool == "pnpm" and name == "t" else name
    return options, name, [word for word in arguments if word != "--silent"]


def _scripts(sources: Sources, folder: str) -> dict[str, str]:
    return package_scripts(sources.table(join(folder, "package.json")))


def _names(manager: str, name: str, scripts: dict[str, str]) -> list[str]:
    """The scripts that a name stands for. pnpm also takes a regular expression between slashes."""
    if name in scripts:
        return [name]
    # Nested or many repeats could take for ever to match.
    is_simple = not re.search(r"\)[*+{]", name) and len(re.findall(r"[*+{?]", name)) <= _MAX_PATTERN_REPEATS
    if manager != "pnpm" or not re.fullmatch(r"/.+/", name) or not is_simple:
        return []
    try:
        return [script for script in scripts if re.search(name[1:-1], script[:100])]
    except re.error:
        return []


def _matches(name: str, pattern: str) -> bool:
    """npm-run-all's patterns: `*` stops at a colon and `**` does not."""
    return fnmatchcase(name, pattern) and ("**" in pattern or name.count(":") == pattern.count(":"))


def _bodies(use: WrapperUse, home: str, name: str, arguments: Sequence[str], *, is_alone: bool) -> Iterator[TaskBody]:
    """A script, between its `pre` and `post` scripts."""
    scripts, path = _scripts(use.sources, home), join(home, "package.json")
    is_modern_yarn = use.tool == "yarn" and use.sources.nearest(home, [".yarnrc.yml", ".pnp.cjs"])
    for each in [name] if is_modern_yarn or use.tool == "node" else [f"pre{name}", name, f"post{name}"]:
        if each not in scripts:
            continue
        text = " ".join([scripts[each], *arguments]) if each == name else scripts[each]
        if is_modern_yarn:
            text = _for_modern_yarn(text, has_modules=not use.sources.nearest(home, [".pnp.cjs"]))
        wrapper = use.running(each, path)
        if each != name or not is_alone:
            wrapper = replace(wrapper, text=f"{use.tool} run {shlex.quote(each)}", folder=home)
        yield TaskBody(wrapper, text, home, _environment(use, home, each, text), is_exact=True)


def _environment(use: WrapperUse, home: str, name: str, text: str) -> tuple[str, ...]:
    """What a manager sets for a script. The programs of every node_modules above it come first."""
    folders = ["$PWD" + "/.." * level for level in range(len(upwards(home)))]
    path = ":".join(f"{each}/node_modules/.bin" for each in folders)
    lines = [f'export PATH="{path}:$PATH" npm_lifecycle_event={shlex.quote(name)}']
    package = use.sources.table(join(home, "package.json"))
    values = {f"npm_package_{key}": text_at(package, key) for key in ("name", "version")}
    values |= {f"npm_package_config_{key}": str(value) for key, value in table_at(package, "config").items()}
    values["npm_execpath"] = use.tool
    return (*lines, *(export(key, value) for key, value in values.items() if key in text and key.isidentifier()))


def _for_modern_yarn(text: str, *, has_modules: bool) -> str:
    """Its scripts can say `run x`. Plug'n'Play has no node_modules, so only Yarn can start a package's program."""
    edits = []
    for call in calls(text):
        program = classify(call)
        is_packaged = program.ecosystem == "javascript" and call.argv[0] not in TASK_RUNNERS
        if call.argv[:1] == ("run",) or (is_packaged and not has_modules):
            edits.append((call, " ".join([*call.words[: call.program], "yarn", *call.words[call.program :]])))
    return splice(text, edits)
