"""Reverts each hunk of the fix in turn, to find those that no test needs."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent.domain.proof import Hunks, Lines, Proof
from agent.proof.annotations import only_annotations_differ
from agent.proof.context import ProofContext
from agent.proof.executor import SuiteJob
from agent.proof.syntax import same_code
from agent.proof.verdict import amend
from gates.change import FileChange
from gates.paths import is_docs


@dataclass(frozen=True)
class Reversal:
    lines: Lines
    # The file without this one hunk.
    files: dict[str, bytes | None]
    only_annotates: bool = False


def reversals(source: Sequence[FileChange]) -> Iterator[Reversal]:
    """Undo each hunk by itself. Prose, comments and layout are left out, since no test should need them."""
    for file in source:
        if is_docs(file.path) or file.is_symlink or file.is_submodule or file.old == file.new:
            continue
        old, new = (file.old or b"").split(b"\n"), (file.new or b"").split(b"\n")
        if file.old is None or file.new is None or b"\0" in file.old + file.new:
            yield _reversal(file, 1, len(new) - 1, file.old)
            continue
        for hunk in file.hunks:
            start, stop = hunk.added.start - 1, hunk.added.stop - 1
            reverted = b"\n".join([*new[:start], *old[hunk.removed.start - 1 : hunk.removed.stop - 1], *new[stop:]])
            if not same_code(file.path, reverted, file.new, docstrings_count=False, doctests_count=False):
                yield _reversal(file, start + 1, stop, reverted)


def _reversal(file: FileChange, first: int, last: int, reverted: bytes | None) -> Reversal:
    lines = Lines(path=file.path, first=first, last=max(last, first))
    return Reversal(lines, {file.path: reverted}, only_annotations_differ(file.path, reverted, file.new))


def revert_hunks(context: ProofContext, proof: Proof) -> Proof:
    """Note which hunks the tests do not need. That informs the reviewer, and refuses nothing."""
    return amend(proof, hunks=try_hunks(context, proof.fail_to_pass))


def try_hunks(context: ProofContext, tests: Sequence[str]) -> Hunks | None:
    """Revert as many hunks as there is time for. `tests` are the red-to-green ones."""
    executor = context.executor
    if not tests or not executor.settings.proof_hunk_seconds:
        return None
    every = list(reversals(context.layers.source))
    pending = [one for one in every if not one.only_annotates]
    total = len(pending)
    # The red run has already shown that a sole hunk is needed. Beside an annotation it has not: frameworks read those.
    if len(every) < 2 or not pending:
        return Hunks(total=total, tried=total)
    selection, expected = context.witnesses(tests)
    deadline = time.monotonic() + min(executor.settings.proof_hunk_seconds, executor.seconds_left / 2)
    unneeded, untried = [], []
    while pending and (left := deadline - time.monotonic() - executor.set_up_seconds) > 0:
        batch, pending = pending[: executor.workers], pending[executor.workers :]
        trees = [executor.repo.with_files(context.claim.tree, one.files) for one in batch]
        limit = min(context.hang_limit, left)
        jobs = [
            SuiteJob(f"candidate without {one.lines}", tree, selection, limit)
            for one, tree in zip(batch, trees, strict=True)
        ]
        for one, run in zip(batch, executor.run_all(jobs), strict=True):
            if all(map(run.passed, expected)):
                unneeded.append(one.lines)
            elif run.timed_out and limit < context.hang_limit:
                untried.append(one.lines)
    untried += [one.lines for one in pending]
    is_narrow = set(expected) == set(tests)
    return Hunks(total=total, tried=total - len(untried), unneeded=unneeded, untried=untried, narrow=is_narrow)
