"""Every wrapper that can be followed, and the step from a call to the tasks that it runs."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from gates.commands.launchers import ASSIGNMENT, LAUNCHERS, Effect, program_name
from gates.commands.programs import Purpose, classify
from gates.commands.shell import Call, calls, splice, unquote
from gates.commands.wrappers import just, make, node, node_workspaces, nox, project_scripts, rake, scripts, tox
from gates.commands.wrappers.base import NotFollowable, Read, Sources, TaskBody, WrapperCall, WrapperUse

MAX_DEPTH = 12
MAX_TASKS = 2_000

# A reader gives the bodies of the tasks that a call runs, in order, or none if it cannot tell.
_READERS: dict[str, Callable[[WrapperUse], list[TaskBody]]] = {
    name: reader
    for names, reader in {
        "npm pnpm yarn bun node": node.package_script,
        "run-s run-p npm-run-all npm-run-all2": node.run_all,
        "concurrently conc": node.concurrently,
        "turbo lerna nx": node_workspaces.monorepo_task,
        "make": make.targets,
        "just": just.recipes,
        "rake": rake.prerequisites,
        "tox": tox.environments,
        "nox": nox.sessions,
        "hatch": project_scripts.hatch_script,
        "pdm poe pipenv composer": project_scripts.script,
    }.items()
    for name in names.split()
}
_LISTERS: tuple[Callable[[str, Sources], Iterable[WrapperCall]], ...] = (
    node.offered,
    make.offered,
    just.offered,
    rake.offered,
    tox.offered,
    nox.offered,
    project_scripts.offered,
)


def tasks(folder: str, read: Read) -> list[WrapperCall]:
    """Every script, target and environment that the folder's own files offer."""
    sources = Sources(read)
    found: list[WrapperCall] = []
    for lister in _LISTERS:
        try:
            found += lister(folder, sources)
        except NotFollowable:
            continue
    return found


@dataclass
class Unwrapper:
    """Opens the wrappers of one line, up to `MAX_TASKS` in all."""

    sources: Sources
    opened: int = field(default=0, init=False)

    def bodies(self, call: Call, variables: Mapping[str, str], via: tuple[WrapperCall, ...]) -> list[TaskBody]:
        """What the call runs, one level down. Empty if it is no wrapper's, or cannot be followed."""
        if len(via) >= MAX_DEPTH or self.opened >= MAX_TASKS:
            return []
        for start in call.starts:
            use = WrapperUse(program_name(call.values[start]), call, start, self.sources)
            assignments = [word for word in call.words[:start] if ASSIGNMENT.match(word)]
            use = replace(use, variables={**variables, **literal_values(assignments)})
            try:
                found = _READERS.get(use.tool, scripts.shell_script)(use)
            except NotFollowable:
                return []
            if found:
                self.opened += len(found)
                running = {(each.file, each.task, each.folder, each.text) for each in via}
                is_circular = any(
                    (body.wrapper.file, body.wrapper.task, body.wrapper.folder, body.wrapper.text) in running
                    for body in found
                )
                return [] if is_circular else [_launched(body, use, assignments) for body in found]
        return []


def literal_values(assignments: Iterable[str]) -> dict[str, str]:
    """The variables that these words set to a text with nothing for the shell to fill in."""
    pairs = (word.partition("=") for word in assignments if ASSIGNMENT.match(word))
    return {name: unquote(value) for name, _, value in pairs if not re.search(r"[$`]", value)}


def _launched(body: TaskBody, use: WrapperUse, assignments: list[str]) -> TaskBody:
    """Hands down what stands before the wrapper's name: `uv run make test` runs `uv run pytest`."""
    call = use.call
    launchers = [
        (LAUNCHERS[program_name(call.values[start])].effect, call.words[start:end])
        for start, end in zip(call.starts, call.starts[1:], strict=False)
        if end <= use.start
    ]
    kept = [word for effect, words in launchers if effect is not Effect.FINDS for word in words if word != "-m"]
    prefix = " ".join(word for word in kept if word not in assignments)
    if body.environment:
        # The launcher finds the tool, whose commands then run in an environment of their own.
        create = " ".join([*call.words[: use.start + 1], body.environment.create.partition(" ")[2]])
        return replace(body, environment=replace(body.environment, create=create))
    measures = any(effect is Effect.MEASURES for effect, _ in launchers)
    prefix = " ".join(filter(None, [prefix, body.launcher]))
    if not prefix:
        return body
    skipped = set(Purpose) - {Purpose.TEST, Purpose.UNKNOWN} if measures else {Purpose.OTHER}
    working = [each for each in calls(body.text) if classify(each).purpose not in skipped]
    working = [each for each in working if not " ".join(each.argv).startswith(f"{prefix} ")]
    edits = [(each, " ".join([*each.words[: each.program], prefix, *each.words[each.program :]])) for each in working]
    # Coverage that is measured in parts can miss a floor that the whole would reach.
    is_exact = body.is_exact and not (measures and len(working) > 1)
    return replace(body, text=splice(body.text, edits), is_exact=is_exact)


def variables_before(call: Call) -> list[str]:
    """The assignments that stand before a call's program, also those given to `env` and `cross-env`."""
    end = call.program
    for start, following in zip(call.starts, call.starts[1:], strict=False):
        if program_name(call.values[start]) in ("env", "cross-env"):
            end = following
    return [word for word in call.words[:end] if ASSIGNMENT.match(word)]


def variables_set_by(call: Call) -> list[str]:
    """The assignments with which a call changes its shell for the calls after it."""
    if call.is_conditional or (call.argv and call.argv[0] != "export"):
        return []
    return [word for word in call.words if ASSIGNMENT.match(word)]
