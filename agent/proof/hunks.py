"""Reverts each hunk of the fix in turn, to find those that no test needs."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent.domain.proof import Hunks, Lines
from agent.proof.evidence import Side
from agent.proof.executor import SuiteJob
from agent.proof.syntax import same_code
from agent.proof.trial import Trial
from gates.change import FileChange
from gates.paths import is_docs


@dataclass(frozen=True)
class Reversal:
    lines: Lines
    # The file without this one hunk.
    files: dict[str, bytes | None]


def reversals(source: Sequence[FileChange]) -> Iterator[Reversal]:
    """Prose, comments and layout are left out, since no test should need them."""
    for file in source:
        if is_docs(file.path) or file.is_symlink or file.is_submodule or file.old == file.new:
            continue
        old, new = (file.old or b"").split(b"\n"), (file.new or b"").split(b"\n")
        if file.old is None or file.new is None or b"\0" in file.old + file.new:
            yield Reversal(Lines(path=file.path, first=1, last=max(len(new) - 1, 1)), {file.path: file.old})
            continue
        for hunk in file.hunks:
            start, stop = hunk.added.start - 1, hunk.added.stop - 1
            reverted = b"\n".join([*new[:start], *old[hunk.removed.start - 1 : hunk.removed.stop - 1], *new[stop:]])
            if not same_code(file.path, reverted, file.new, docstrings_count=False):
                yield Reversal(Lines(path=file.path, first=start + 1, last=max(stop, start + 1)), {file.path: reverted})


def try_hunks(trial: Trial, tests: Sequence[str]) -> Hunks | None:
    """`tests` are the red-to-green ones. They alone are asked where the suite is slow."""
    bench = trial.bench
    if not tests or not bench.settings.proof_hunk_seconds:
        return None
    pending = list(reversals(trial.layers.source))
    total = len(pending)
    if total < 2:  # The red run has already shown that the only hunk is needed.
        return Hunks(total=total, tried=total)
    selection = trial.affordable(tests, Side.CANDIDATE)
    expected = trial.runs[Side.CANDIDATE].passing if selection is trial.scope else tests
    deadline = time.monotonic() + min(bench.settings.proof_hunk_seconds, bench.seconds_left / 2)
    tried, unneeded = 0, []
    while pending and (left := deadline - time.monotonic() - bench.set_up_seconds) > 0:
        batch, pending = pending[: bench.workers], pending[bench.workers :]
        trees = [bench.repo.with_files(trial.claim.tree, one.files) for one in batch]
        limit = min(trial.hang_limit, left)
        jobs = [
            SuiteJob(f"candidate without {one.lines}", tree, selection, limit)
            for one, tree in zip(batch, trees, strict=True)
        ]
        for one, run in zip(batch, bench.run_all(jobs), strict=True):
            tried += not run.timed_out or limit == trial.hang_limit
            if all(map(run.passed, expected)):
                unneeded.append(one.lines)
    return Hunks(total=total, tried=tried, unneeded=unneeded)
