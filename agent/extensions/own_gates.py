"""The repository's own gates: each is a command that runs on a clean copy of the change."""

import posixpath
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from agent.config.extensions import OwnGate
from agent.errors import Cancelled, SandboxFailed
from agent.extensions import script
from agent.extensions.trusted import Trusted, own_files
from agent.sandbox.base import Completed
from agent.text import strip_ansi
from agent.tools.cutting import cut_line
from agent.workspace.workspace import Workspace
from gates.change import Change
from gates.finding import Finding

OWN = "own"
MAX_FINDINGS = 100

_LOCATED = re.compile(r"(?P<path>[^:]+):(?:(?P<line>\d{1,9}):(?:\d{1,9}:)?)?(?P<message>.*)")
# Python, Node and Java end with the code of an objection when they die of an exception.
_STACK_TRACE = re.compile(r"^(Traceback \(most recent call last\):|Node\.js v\d|Exception in thread )", re.MULTILINE)


def check(
    gates: Sequence[OwnGate],
    change: Change,
    base: str,
    head: str,
    trusted: str,
    sandbox: Callable[[], AbstractContextManager[Workspace]],
) -> list[Finding]:
    """The sandbox is opened only if the change concerns a gate."""
    paths = sorted({path for file in change.files for path in (file.path, file.old_path or file.path)})
    due = [(gate, own) for gate in gates if (own := script.concerned(gate, paths))]
    if not due:
        return []
    try:
        with sandbox() as workspace:
            return [each for gate, own in due for each in _run(gate, own, change, base, head, trusted, workspace)]
    except SandboxFailed as error:
        return [crashed(gate, str(error)) for gate, _ in due]


def _run(
    gate: OwnGate, paths: Sequence[str], change: Change, base: str, head: str, trusted: str, workspace: Workspace
) -> list[Finding]:
    repo = workspace.repo
    try:
        tree = Trusted(repo, trusted).lay_over(head, own_files(gate.command, gate.uses))
        facts, env = {"event": "gate", "base": base, "head": head}, {"DARNER_BASE": base, "DARNER_HEAD": head}
        with workspace.copy(tree) as copy:
            done = script.call(gate, copy, paths, facts, timeout=gate.timeout_seconds, env=env)
            output = done.output.replace(f"{copy.path}/", "")
    except Cancelled:
        raise
    except Exception as error:
        return [crashed(gate, str(error))]
    added = {file.path: {number for number, _ in file.added_lines} for file in change.files}
    return findings_of(gate, replace(done, output=output), {*repo.list_files(head), *paths}, added)


def findings_of(
    gate: OwnGate, done: Completed, files: Collection[str], added: Mapping[str, Collection[int]]
) -> list[Finding]:
    """Exit code 0 passes and 1 objects; any other ending is a crash. Lines like `path:line: text` say where."""
    done = replace(done, output=strip_ansi(done.output))
    if done.exit_code == 0:
        return []
    if done.exit_code != 1 or _STACK_TRACE.search(done.output):
        return [crashed(gate, script.said(done))]
    located = list(dict.fromkeys(filter(None, (_located(gate, line, files) for line in done.output.splitlines()))))
    if not located:
        return [Finding(OWN, gate.name, "", None, script.said(done), gate.blocking)]
    # What was cut from a long output may have been about the change.
    if gate.added_lines_only and not done.dropped_bytes:
        located = [each for each in located if each.path in added and each.line in (None, *added[each.path])]
    if more := located[MAX_FINDINGS:]:
        located[MAX_FINDINGS:] = [Finding(OWN, gate.name, "", None, f"And {len(more):,} more.", gate.blocking)]
    return located


def crashed(gate: OwnGate, reason: str) -> Finding:
    """It blocks even for a gate whose objections do not."""
    message = f"The gate `{gate.name}` could not finish, so the change is unchecked: {reason}"
    return Finding(OWN, f"{gate.name}/crashed", "", None, message)


def _located(gate: OwnGate, text: str, files: Collection[str]) -> Finding | None:
    found = _LOCATED.fullmatch(text.strip())
    if not found or (path := posixpath.normpath(found["path"])) not in files:
        return None
    message = cut_line(found["message"].strip()) or "The gate objects to this."
    return Finding(OWN, gate.name, path, int(found["line"] or 0) or None, message, gate.blocking)
