"""The proof of the kind `tests`: new tests pass steadily, and fail when the code that they cover is broken."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from agent.domain.proof import Breakage, Proof
from agent.proof.context import ProofContext
from agent.proof.emptying import Function, emptied, functions_in
from agent.proof.evidence import Side, TreeRun
from agent.proof.verdict import amend
from agent.text import listed
from gates.git import GitFailed
from gates.grammars import language_of
from gates.paths import is_test_file, is_test_support

_MOST_FILES = 40
_MOST_BREAKS = 12
_SHARE = 0.5
_WORD = re.compile(r"[A-Za-z_]\w*")
# An emptied function returns one of these, so a test that expects it notices only a function that raises.
_EXPECTS_NOTHING = re.compile(
    r"(?i)(assert|expect|should|require|\bif\b).*(none|null|undefined|fals[ey]|\bnil\b|\bnot\b|\b0\b|[( ]!\w)"
)


@dataclass(frozen=True)
class FunctionsToBreak:
    """Functions of one file that are broken together."""

    label: str
    path: str
    source: bytes
    functions: Sequence[Function]

    def broken(self, *, failing: bool) -> dict[str, bytes | None]:
        return {self.path: emptied(self.source, self.functions, failing=failing)}


def break_covered_code(context: ProofContext, proof: Proof) -> Proof:
    """Repeat the change's tests, then empty one function after another until each test has noticed."""
    seen = context.comparison
    tests = [test for test in seen.written if seen.candidate.passed(test)]
    if not tests:
        return amend(proof, reasons=["The change brings no test that runs. Add one, where the test command finds it."])
    if reason := _why_not_steady(context, tests):
        return amend(proof, reasons=[reason])
    breakage, idle = _break_in_turn(context, tests)
    proof = amend(proof, breakage=breakage, repeats=context.settings.proof_repeats)
    if not breakage.caught:
        return amend(proof, reasons=[_why_nothing_was_caught(tests, breakage)])
    return amend(proof, caveats=[f"No break that was tried makes {listed(idle)} fail."] if idle else [])


def find_targets(sources: dict[str, bytes], added: str, whole: str) -> list[FunctionsToBreak]:
    """List what to break, likeliest first: the functions that the new lines name, then whole files.

    `added` is the tests' new lines, and `whole` the names and text of their files.
    """
    named, mentioned = set(_WORD.findall(added)), set(_WORD.findall(whole))
    paths = sorted(sources, key=lambda path: _stem(path) not in mentioned)
    functions = {path: [each for each in functions_in(path, sources[path]) if not _is_test(each)] for path in paths}
    single = [
        FunctionsToBreak(f"{path}::{each.name}", path, sources[path], [each])
        for path in paths
        for each in functions[path]
        if each.name in named
    ]
    files = [FunctionsToBreak(path, path, sources[path], functions[path]) for path in paths if functions[path]]
    return [*single[: _MOST_BREAKS * 2 // 3], *files][:_MOST_BREAKS]


def _why_not_steady(context: ProofContext, tests: Sequence[str]) -> str:
    selection = context.select(tests, Side.CANDIDATE)
    for _ in range(context.settings.proof_repeats - 1):
        run = context.run_on(Side.CANDIDATE, context.claim.tree, selection)
        if not context.executor.seconds_left:
            return f"There was no time to repeat {listed(tests)}, so luck is not ruled out. Write quicker tests."
        if unsteady := [test for test in tests if not run.passed(test)]:
            return f"{listed(unsteady)} did not pass when repeated alone. Write tests that are steady by themselves."
    return ""


def _break_in_turn(context: ProofContext, tests: Sequence[str]) -> tuple[Breakage, list[str]]:
    """Return what was caught and missed, and the tests that no break made fail."""
    added = "\n".join(line for file in context.change.files for _, line in file.added_lines)
    whole = "\n".join(f"{file.path.replace('_', ' ')}\n{file.new_text}" for file in context.change.files)
    deadline = time.monotonic() + _SHARE * context.executor.seconds_left
    caught, missed, idle = list[str](), list[str](), list(tests)

    def noticing(target: FunctionsToBreak, *, failing: bool) -> list[str]:
        tree = context.repo.with_files(context.claim.tree, target.broken(failing=failing))
        run = context.run_on(f"candidate with {target.label} broken", tree, context.select(idle, Side.CANDIDATE))
        return [test for test in idle if _fails_by_itself(run, test)]

    for target in find_targets(_likely_sources(context, added, whole), added, whole):
        if not idle or time.monotonic() > deadline:
            break
        failed = noticing(target, failing=False)
        covering = [] if failed else noticing(target, failing=True)
        if failed := failed or (covering if _EXPECTS_NOTHING.search(added) else []):
            caught.append(target.label)
            idle = [test for test in idle if test not in failed]
        elif covering:
            missed.append(target.label)
    return Breakage(caught=caught, missed=missed), idle


def _likely_sources(context: ProofContext, added: str, whole: str) -> dict[str, bytes]:
    """Read the source files that the tests name, and then those that have most of the new lines' words."""
    repo, tree = context.repo, context.claim.tree
    paths = [path for path in repo.list_files(tree) if language_of(path)]
    paths = [path for path in paths if not is_test_file(path) and not is_test_support(path)]
    words = "".join(f"{word}\n" for word in sorted(set(_WORD.findall(added))) if len(word) > 2).encode()
    hits: dict[str, set[str]] = {}
    with suppress(GitFailed):  # git grep fails when it finds nothing.
        found = repo.git("grep", "-I", "-z", "-o", "-w", "-F", "-f", "-", tree, stdin=words).decode(errors="replace")
        for place, _, word in (line.partition("\0") for line in found.split("\n")):
            hits.setdefault(place.removeprefix(f"{tree}:"), set()).add(word)
    mentioned = set(_WORD.findall(whole))
    paths.sort(key=lambda path: (_stem(path) not in mentioned, -len(hits.get(path, ()))))
    return {path: repo.read(tree, path) or b"" for path in paths[:_MOST_FILES]}


def _fails_by_itself(run: TreeRun, test: str) -> bool:
    """A break that keeps a file from loading or compiling says nothing about its tests."""
    return run.failed(test) and not run.cases[test].failed_to_load


def _why_nothing_was_caught(tests: Sequence[str], breakage: Breakage) -> str:
    if breakage.missed:
        return (
            f"{listed(tests)} runs {listed(breakage.missed)}, but still passes when that does nothing. "
            "Assert on what it returns or does."
        )
    return f"No function was found whose breaking makes {listed(tests)} fail. A test must run the project's own code."


def _stem(path: str) -> str:
    """Return the name that a file is imported by."""
    file = PurePosixPath(path)
    return file.parent.name if file.stem in ("__init__", "index", "mod", "lib") and file.parent.name else file.stem


def _is_test(function: Function) -> bool:
    """Rust keeps tests in its source files. Emptying one of those would make it fail, and show nothing."""
    node = function.node
    while node.parent:
        if (before := node.prev_named_sibling) and before.type == "attribute_item" and b"test" in (before.text or b""):
            return True
        node = node.parent
    return False
