"""Follows the scripts that hatch, PDM, Poe, Pipenv and Composer keep in a project's manifest."""

import re
import shlex
from collections.abc import Iterator, Sequence

from gates.commands.programs import Purpose, classify
from gates.commands.wrappers.base import (
    Sources,
    TaskBody,
    ToolEnvironment,
    WrapperCall,
    WrapperUse,
    activation,
    export,
    folder_of,
    in_turn,
    join,
)
from gates.manifests import Table, strings_in, table_at, text_at

# For each tool: its manifest, the keys under which the scripts are, and the command that runs one.
_SCRIPTS = {
    "pdm": ("pyproject.toml", ("tool", "pdm", "scripts"), "pdm run"),
    "poe": ("pyproject.toml", ("tool", "poe", "tasks"), "poe"),
    "pipenv": ("Pipfile", ("scripts",), "pipenv run"),
    "composer": ("composer.json", ("scripts",), "composer run-script"),
}
_ARGUMENTS = re.compile(r"\{args(?::([^{}]*))?\}")


def offered(folder: str, sources: Sources) -> Iterator[WrapperCall]:
    for tool, (manifest, keys, command) in _SCRIPTS.items():
        path = join(folder, manifest)
        for name in table_at(sources.table(path), *keys):
            if not name.startswith("_"):
                yield WrapperCall(tool, name, path, f"{command} {shlex.quote(name)}", folder)
    path, environments = _hatch_environments(folder, sources)
    for environment in environments:
        for name in table_at(environments, environment, "scripts"):
            task = name if environment == "default" else f"{environment}:{name}"
            yield WrapperCall("hatch", task, path, f"hatch run {shlex.quote(task)}", folder)


def script(use: WrapperUse) -> list[TaskBody]:
    """`pdm run test`, `poe test`, `pipenv run test` or `composer test`."""
    manifest, keys, command = _SCRIPTS[use.tool]
    path = use.sources.nearest(use.folder, [manifest]) or ""
    scripts = table_at(use.sources.table(path), *keys)
    _, name, arguments = use.task_and_arguments("run", "run-script")
    program = classify(use.call)
    if name not in scripts or (program.start == use.start and not program.by_name):
        return []
    bodies = []
    for each in [f"pre_{name}", name, f"post_{name}"] if use.tool == "pdm" else [name]:
        if each not in scripts:
            continue
        steps = _steps(use.tool, scripts, scripts[each])
        if not steps:
            return []
        variables = table_at(scripts, "_", "env") | table_at(scripts[each], "env")
        setup = [
            export(key, value) for key, value in variables.items() if key.isidentifier() and isinstance(value, str)
        ]
        setup += ['export PATH="$PWD/vendor/bin:$PATH"'] * (use.tool == "composer")
        # Poe chooses an environment itself, and Composer's steps share variables and may call PHP classes.
        is_exact = use.tool != "poe" and not re.search(r"@|::", " ".join(steps))
        is_exact &= set(table_at(scripts[each])) <= {"cmd", "shell", "composite", "env", "help"}
        text = in_turn(_with_arguments(steps, arguments if each == name else ()))
        launcher = command if use.tool in ("pdm", "pipenv") else ""
        bodies.append(TaskBody(use.running(each, path), text, folder_of(path), tuple(setup), is_exact, launcher))
    return bodies


def hatch_script(use: WrapperUse) -> list[TaskBody]:
    """`hatch run test:cov`, which may also name a plain command."""
    variants = [word for word in use.words if re.match(r"\+[\w-]+=", word)]
    options, task, arguments = use.task_and_arguments("run", *variants)
    path, environments = _hatch_environments(use.folder, use.sources)
    if "run" not in options.operands or not task or not path:
        return []
    chosen, _, name = task.rpartition(":")
    chosen = chosen or "".join(options.values_of("-e", "--env")) or use.variables.get("HATCH_ENV", "default")
    own = table_at(environments, chosen) or table_at(environments, chosen.partition(".")[0])
    template = {} if own.get("detached") else table_at(environments, text_at(own, "template") or "default")
    scripts = table_at(template, "scripts") | table_at(own, "scripts")
    steps = []
    for step in _with_arguments(strings_in(scripts.get(name, name)), arguments):
        first, _, rest = step.removeprefix("- ").partition(" ")
        is_script = first in scripts and first != name
        steps += _with_arguments(strings_in(scripts[first]), rest.split()) if is_script else [f"{first} {rest}".strip()]
    folder = text_at(own, "path")
    # `env create` would build all of a matrix.
    create = f"run {' '.join(variants)} {chosen}:python --version" if variants else f"env create {chosen}"
    environment = ToolEnvironment("hatch", chosen, folder and join(use.folder, folder), f"hatch {create}")
    setup = activation(folder) if folder else (f'export PATH="$(hatch env find {shlex.quote(chosen)})/bin:$PATH"',)
    variables = table_at(template, "env-vars") | table_at(own, "env-vars")
    setup += tuple(export(key, str(value)) for key, value in variables.items() if key.isidentifier())
    text = in_turn([re.sub(r"\{root(?::\w+)?\}", ".", step) for step in steps] or ["true"])
    wrapper = use.running(task, path, None if name in scripts else Purpose.UNKNOWN)
    return [TaskBody(wrapper, text, use.folder, setup, environment=environment)]


def _hatch_environments(folder: str, sources: Sources) -> tuple[str, Table]:
    own, shared = join(folder, "hatch.toml"), join(folder, "pyproject.toml")
    if environments := table_at(sources.table(own), "envs"):
        return own, environments
    return shared if sources.has(shared) else "", table_at(sources.table(shared), "tool", "hatch", "envs")


def _steps(tool: str, scripts: Table, definition: object) -> list[str]:
    """A script's shell lines. A step that names another script becomes a call of it."""
    table = table_at(definition)
    command = table.get("cmd") or table.get("shell") or definition
    sequence = table.get("composite") or table.get("sequence") or table.get("ref") or definition
    steps = [f"poe {needed}" for needed in strings_in(table.get("deps"))]
    if isinstance(command, list) and "cmd" in table:
        return [*steps, shlex.join(strings_in(command))]
    if isinstance(command, str) and tool != "composer":
        return [*steps, command if "shell" in table else " ".join(command.splitlines()).strip()]
    for item in sequence if isinstance(sequence, list) else [sequence]:
        if isinstance(item, str):
            steps.append(_step(tool, scripts, item))
        elif item is not definition:
            steps += _steps(tool, scripts, item)
    return steps


def _step(tool: str, scripts: Table, step: str) -> str:
    if tool != "composer":
        return f"{_SCRIPTS[tool][2]} {step}" if step.partition(" ")[0] in scripts else step
    name, _, rest = step.partition(" ")
    if name in ("@php", "@composer"):
        return step[1:]
    return f"composer run-script {name[1:]} {rest}".strip() if name[:1] == "@" and name[1:] in scripts else step


def _with_arguments(steps: Sequence[str], arguments: Sequence[str]) -> list[str]:
    """Arguments go where `{args}` is, or else after each step."""
    given = " ".join(arguments)
    if any(map(_ARGUMENTS.search, steps)):
        return [_ARGUMENTS.sub(lambda found: given or found[1] or "", step).strip() for step in steps]
    return [f"{step} {given}".strip() for step in steps]
