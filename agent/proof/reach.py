"""Whether the tests load the changed code at all. If they pass when it cannot even be parsed, they do not."""

import shlex
from collections.abc import Sequence
from posixpath import dirname

from agent.proof.context import ProofContext
from agent.proof.evidence import Side, TreeRun
from agent.proof.syntax import same_code
from agent.text import listed
from agent.workspace.workspace import Workspace
from gates.change import FileChange
from gates.grammars import language_of

POISON = b"\n) this file is broken on purpose (\n"
_WHERE = "import importlib.util, sys; print(importlib.util.find_spec(sys.argv[1]).origin)"


def changed_code(source: Sequence[FileChange]) -> list[FileChange]:
    return [file for file in source if file.new and is_code(file) and not same_code(file.path, file.old, file.new)]


def is_code(file: FileChange) -> bool:
    """Whether the file holds code that runs, which declarations of types do not."""
    is_compiled = language_of(file.path) is not None or file.path.endswith((".pyx", ".f90", ".zig", ".swift", ".scala"))
    return is_compiled and not file.is_symlink and not file.path.endswith((".pyi", ".d.ts"))


def why_never_loaded(context: ProofContext, files: Sequence[FileChange], tests: Sequence[str]) -> str | None:
    """Give a reason to refuse the change, if the tests do not notice when all of these files are broken.

    `tests` are the new or red-to-green ones. With none, the whole suite is asked before the change is refused.
    """
    if not files:
        return None
    candidate = context.runs[Side.CANDIDATE]
    tree = context.repo.with_files(context.claim.tree, {file.path: (file.new or b"") + POISON for file in files})
    selection, witnesses = context.witnesses(tests)
    rounds = [(selection, list(dict.fromkeys([*tests, *witnesses])), 10.0)]
    if not tests and selection is not context.scope and set(witnesses) != set(candidate.passing):
        rounds.append((context.scope, candidate.passing, candidate.seconds))
    for selection, asked, seconds in rounds:
        if not asked or not context.executor.has_time_for(seconds):
            return None
        if _notices(candidate, context.run_on("candidate with its source broken", tree, selection), asked):
            return None
    cause = other_copy(context.workspace, context.claim.tree, [file.path for file in files]) or (
        "Either no test imports it, or they run a stale build or another copy: set build_command so that each tree is "
        "built, and install the project in editable mode."
    )
    names = listed([file.path for file in files])
    return f"The tests never load {names}: they give the same results when it is broken on purpose. {cause}"


def _notices(candidate: TreeRun, broken: TreeRun, tests: Sequence[str]) -> bool:
    if broken.problem or any(test not in broken.cases for test in tests):
        return True
    changed = [broken.cases[test] for test in tests if broken.cases[test].message != candidate.cases[test].message]
    newly_red = any(candidate.passed(test) and broken.failed(test) for test in tests)
    return newly_red or any(_mentions_syntax(case.message) for case in changed)


def _mentions_syntax(message: str) -> bool:
    return "syntax" in message.lower() or "broken on purpose" in message


def other_copy(workspace: Workspace, tree: str, paths: Sequence[str]) -> str | None:
    """Says where Python takes these files' package from, if that is not the tree."""
    path = next((path for path in paths if path.endswith(".py")), None)
    if path is None:
        return None
    with workspace.copy(tree) as copy:
        top = path.removesuffix(".py")
        while dirname(top) and copy.files.exists(f"{dirname(top)}/__init__.py"):
            top = dirname(top)
        name = top.rpartition("/")[2]
        done = copy.run(f"python3 -c {shlex.quote(_WHERE)} {shlex.quote(name)}", timeout=20)
        origin = done.output.strip()
        if done.exit_code or not origin.startswith("/") or origin.startswith(f"{copy.path}/{top}"):
            return None
    return f"Python takes `{name}` from {origin[:300]}. Install the project in editable mode, or set build_command."
