"""Lists the commands that a line runs in the end, each ready to be run alone."""

import re
import shlex
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from gates.commands.programs import Program, Purpose, classify
from gates.commands.shell import Call, calls
from gates.commands.wrappers.base import Read, Sources, TaskBody, ToolEnvironment, WrapperCall, relative
from gates.commands.wrappers.registry import Unwrapper, literal_values, variables_before, variables_set_by


@dataclass(frozen=True)
class LeafCommand:
    """A command that wraps no other, as far as can be seen."""

    program: Program
    call: Call
    text: str
    """The command alone, with any pipeline that feeds it."""
    folder: str
    setup: tuple[str, ...] = ()
    """Shell lines that start at the repository's root, and give it the folder and variables that it would have."""
    variables: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Those of the variables whose values are known."""
    via: tuple[WrapperCall, ...] = ()
    """The tasks that it came through, outermost first."""
    environment: ToolEnvironment | None = None
    is_conditional: bool = False
    """It, or a wrapper's call that leads to it, is in a branch, a loop or a function, or comes after `||`."""

    @property
    def line(self) -> str:
        """Shell text that runs it alone, from the repository's root."""
        return " && ".join([*self.setup, self.text])

    @property
    def purpose(self) -> Purpose:
        return purpose_within(self.program, self.via)


@dataclass(frozen=True)
class _Surroundings:
    """What the wrappers and earlier commands have set up for a call."""

    setup: tuple[tuple[str, str], ...] = ()
    """Shell lines, each with the folder in which it runs."""
    variables: Mapping[str, str] = field(default_factory=dict)
    via: tuple[WrapperCall, ...] = ()
    environment: ToolEnvironment | None = None
    is_conditional: bool = False

    def after(self, folder: str, lines: Collection[str]) -> "_Surroundings":
        assignments = [word for line in lines for call in calls(line) for word in variables_set_by(call)]
        names = {word.partition("=")[0] for word in assignments}
        known = {name: value for name, value in self.variables.items() if name not in names}
        setup = (*self.setup, *((folder, line) for line in lines))
        return replace(self, setup=setup, variables=known | literal_values(assignments))


def follow(line: str, folder: str, read: Read, files: Collection[str] = ()) -> list[LeafCommand]:
    """The commands that a line runs, in order and each once. A wrapper that cannot be followed is one of them.

    `files` are all the tree's paths. Without them, a workspace's packages are not found.
    """
    leaves: dict[str, LeafCommand] = {}
    for leaf in _leaves(line, folder, Unwrapper(Sources(read, files)), _Surroundings()):
        if leaf.line not in leaves or (leaves[leaf.line].is_conditional and not leaf.is_conditional):
            leaves[leaf.line] = leaf
    return list(leaves.values())


def purposes(line: str, folder: str, read: Read, files: Collection[str] = ()) -> set[Purpose]:
    """What the commands that a line runs are for."""
    return {leaf.purpose for leaf in follow(line, folder, read, files)}


def purpose_within(program: Program, via: tuple[WrapperCall, ...]) -> Purpose:
    """A program's purpose or, where that is unknown, the purpose of the tasks that hold it."""
    named = [task.purpose for task in reversed(via) if task.task or task.declared]
    # Whether the compiler writes files is often up to its configuration.
    if program.name in ("tsc", "tsgo", "vue-tsc") and named[:1] == [Purpose.CHECK]:
        return Purpose.CHECK
    if program.purpose is not Purpose.UNKNOWN:
        return program.purpose
    # All that a build starts is part of the build, but a test task also starts helpers.
    outer = [purpose for purpose in named[1:] if purpose is not Purpose.TEST]
    return next((purpose for purpose in named[:1] + outer if purpose is not Purpose.UNKNOWN), Purpose.UNKNOWN)


def leaves_of(body: TaskBody, sources: Sources, via: tuple[WrapperCall, ...]) -> list[LeafCommand]:
    """The commands that one task runs."""
    return list(_task_leaves(body, Unwrapper(sources), _Surroundings(via=via)))


def _leaves(line: str, folder: str, unwrapper: Unwrapper, outer: _Surroundings) -> Iterator[LeafCommand]:
    by_subshell: dict[tuple[int, ...], _Surroundings] = {(): outer}
    for call in calls(line, folder):
        scopes = (call.subshells[:depth] for depth in range(len(call.subshells), -1, -1))
        around = next(by_subshell[scope] for scope in scopes if scope in by_subshell)
        if variables_set_by(call) or (_activates(call) and not call.is_conditional):
            by_subshell[call.subshells] = around.after(call.folder, [" ".join(call.words)])
            continue
        around = replace(around, is_conditional=around.is_conditional or call.is_conditional)
        bodies = unwrapper.bodies(call, around.variables, around.via)
        if not bodies:
            yield _leaf(call, line[call.start if call.piped_from is None else call.piped_from : call.end], around)
        inner = around.after(call.folder, [f"export {word}" for word in variables_before(call)])
        for body in bodies:
            yield from _task_leaves(body, unwrapper, inner)


def _task_leaves(body: TaskBody, unwrapper: Unwrapper, outer: _Surroundings) -> Iterator[LeafCommand]:
    inner = outer.after(body.folder, body.setup)
    inner = replace(inner, via=(*outer.via, body.wrapper), environment=body.environment or outer.environment)
    leaves = list(_leaves(body.text, body.folder, unwrapper, inner))
    is_plain_shell = leaves and all(leaf.purpose is Purpose.OTHER for leaf in leaves)
    call = next(calls(body.wrapper.text, body.wrapper.folder), None)
    if call and is_plain_shell and body.wrapper.purpose is Purpose.CHECK:
        # A check made of `grep` and `exit` means something only as a whole.
        whole = _leaf(call, body.wrapper.text, outer)
        leaves = [replace(whole, program=replace(whole.program, purpose=Purpose.CHECK, by_name=True))]
    yield from leaves


def _activates(call: Call) -> bool:
    return call.argv[:1] in (("source",), (".",)) and bool(re.search(r"(?:activate|env)$", call.argv[-1]))


def _leaf(call: Call, text: str, around: _Surroundings) -> LeafCommand:
    steps = [(call.folder, text)]
    for folder, step in reversed(around.setup):
        # A variable that is not exported matters only where it is named.
        assigned = re.match(r"(\w+)\+?=", step)
        if not assigned or assigned[1] == "PATH" or any(assigned[1] in later for _, later in steps):
            steps.insert(0, (folder, step))
    lines, here = [], "."
    for folder, step in steps:
        if folder != here:
            lines.append(f"cd {_quoted_folder(relative(folder, here))}")
        if step not in lines[-1:]:
            lines.append(step)
        here = folder
    return LeafCommand(
        program=classify(call),
        call=call,
        text=text,
        folder=call.folder,
        setup=tuple(lines[:-1]),
        variables=around.variables,
        via=around.via,
        environment=around.environment,
        is_conditional=around.is_conditional,
    )


def _quoted_folder(folder: str) -> str:
    return f'"{folder}"' if "$" in folder else shlex.quote(folder)
