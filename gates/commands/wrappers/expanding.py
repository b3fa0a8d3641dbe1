"""Writes a line's wrappers out, so that a runner's arguments can be changed and other commands left out."""

import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from gates.commands.programs import Purpose, classify
from gates.commands.shell import Call, calls, splice
from gates.commands.wrappers.base import Read, Sources, TaskBody, WrapperCall, relative
from gates.commands.wrappers.following import leaves_of, purpose_within
from gates.commands.wrappers.registry import Unwrapper, literal_values, variables_before, variables_set_by

MAX_LINE = 60_000
"""The line becomes one argument of a shell, and Linux allows those 128 KiB."""
_NOTHING = "true"


def expand(
    line: str, folder: str, read: Read, files: Collection[str] = (), *, without: Collection[Purpose] = ()
) -> str:
    """The line with each wrapper's call replaced by what it runs, wherever that means the same.

    Commands and whole tasks whose purpose is in `without` become `true`. A line that would grow beyond `MAX_LINE`
    stays as it is.
    """
    expanded = _Expander(Unwrapper(Sources(read, files)), frozenset(without)).line(line, folder, {}, ())
    return expanded if len(expanded) <= MAX_LINE else line


@dataclass(frozen=True)
class _Expander:
    unwrapper: Unwrapper
    without: frozenset[Purpose]

    def line(self, line: str, folder: str, variables: Mapping[str, str], via: tuple[WrapperCall, ...]) -> str:
        edits = []
        for call in calls(line, folder):
            variables = {**variables, **literal_values(variables_set_by(call))}
            if text := self._call(call, variables, via):
                edits.append((call, text))
        return splice(line, edits)

    def _call(self, call: Call, variables: Mapping[str, str], via: tuple[WrapperCall, ...]) -> str | None:
        """What to run in a call's place, if anything else."""
        bodies = self.unwrapper.bodies(call, variables, via)
        if not bodies:
            return _NOTHING if purpose_within(classify(call), via) in self.without else None
        kept = [body for body in bodies if not self._is_left_out(body, via)]
        if not kept:
            return _NOTHING
        if not all(body.is_exact for body in kept):
            return None
        assignments = variables_before(call)
        variables = {**variables, **literal_values(assignments)}
        steps = [self._task(body, call.folder, variables, via) for body in kept]
        if len(steps) == 1 and not assignments:
            return steps[0]
        return f"( {' && '.join([*(f'export {word}' for word in assignments), *steps])} )"

    def _task(self, body: TaskBody, start: str, variables: Mapping[str, str], via: tuple[WrapperCall, ...]) -> str:
        exported = (word for step in body.setup for call in calls(step) for word in variables_set_by(call))
        text = self.line(body.text, body.folder, {**variables, **literal_values(exported)}, (*via, body.wrapper))
        steps = [f"cd {shlex.quote(relative(body.folder, start))} || exit"] if body.folder != start else []
        # The line end keeps a comment at the text's end from taking the bracket.
        return f"( {'; '.join([*steps, *body.setup, text.strip() or _NOTHING])}\n)"

    def _is_left_out(self, body: TaskBody, via: tuple[WrapperCall, ...]) -> bool:
        if not self.without:
            return False
        found = {leaf.purpose for leaf in leaves_of(body, self.unwrapper.sources, via)} - {Purpose.OTHER}
        if body.wrapper.purpose in self.without and not found:
            return True
        # What else a task does, such as making a folder, may be needed unless its name says that it is left out too.
        is_all_there_is = body.wrapper.purpose in self.without or not body.is_exact
        return bool(found) and found <= self.without and is_all_there_is
