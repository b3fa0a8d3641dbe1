"""The step that runs the whole suite once on the candidate, or as much of it as fits in the time."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from agent.domain.proof import Extent, Proof
from agent.journal.events import Notice
from agent.project.causes import cannot_start
from agent.proof.context import ProofContext, first_within
from agent.proof.evidence import Side, TreeRun, joined, limit_for_rerun
from agent.proof.executor import Selection, SuiteJob
from agent.proof.progress import describe_parts
from agent.proof.verdict import amend, unfinished
from agent.workspace.pool import shares_state

# The shares of the time left that the candidate may take: for one whole run, and for the parts of a suite that does
# not fit. What remains is for the other trees and the repeats, and after parts for another round.
WHOLE_SHARE = 0.75
PARTS_SHARE = 0.5


def run_suite_in_time(context: ProofContext, proof: Proof) -> Proof:
    """Give the candidate its one long run. A run that the time cuts off is kept as a partial one."""
    _run_base_in_turn(context)
    limit = _limit(context, WHOLE_SHARE)
    is_demanded = context.settings.proof_scope == "full"
    candidate = _run_whole(context, limit) if is_demanded or context.expected_seconds <= limit else None
    if candidate and (not candidate.timed_out or context.hangs(candidate)):
        return _accept(context, proof, candidate)
    if is_demanded:
        reason = "The whole suite does not fit in the time, and proof_scope demands it. Raise max_minutes."
        return amend(proof, reasons=[reason], scope="partial")
    return _run_in_parts(context, proof, candidate)


def _limit(context: ProofContext, share: float) -> float:
    runs = 2 if context.layers.reaches_every_test else 1  # The old tests then need a whole run too.
    most = context.settings.test_timeout_seconds * len(context.executor.suites)
    return min(share * context.executor.seconds_left / runs, most)


def _run_base_in_turn(context: ProofContext) -> None:
    """Runs that share state cannot overlap, so the base goes first, if there is time for both."""
    expected, limit = context.expected_seconds, _limit(context, WHOLE_SHARE)
    if shares_state(context.settings) and context.base.timed_out and 3 * expected < limit:
        context.base_run.start()
        context.base_run.wait(min(limit_for_rerun(expected), limit / 2))
        context.base_run.stop()


def _run_whole(context: ProofContext, limit: float) -> TreeRun:
    run = context.first_run(Side.CANDIDATE, None, min(limit, context.whole_hang_limit))
    if not run.timed_out and context.base_run.is_running:
        # The base began earlier, so it ends soon, unless the change fixes a hang.
        patience = 20 + 2 * run.seconds - context.base.seconds
        context.base_run.wait(min(patience, context.executor.seconds_left / 4))
    return run


def _accept(context: ProofContext, proof: Proof, candidate: TreeRun) -> Proof:
    """Note the candidate's run for the verdict, or object if it shows nothing."""
    base = context.base
    if base.did_not_start and candidate.did_not_start and candidate.exit_code:
        raise cannot_start(context.workspace, context.claim.tree, candidate.problem or "", candidate.first_error)
    context.runs = {Side.CANDIDATE: candidate}
    if candidate.problem:
        lost = [test for test in base.passing if not candidate.passed(test)] if context.scope is None else []
        return amend(proof, reasons=[unfinished(candidate)], regressions=lost)
    return proof


def _run_in_parts(context: ProofContext, proof: Proof, cut_off: TreeRun | None) -> Proof:
    """Run the changed tests, then the related ones, then the rest, until their share of the time is used."""
    changed = context.first_run(Side.CANDIDATE, context.changed_tests, context.narrow_limit)
    if changed.timed_out:
        reason = "Not even the changed tests fit in the time. Look for one that hangs, or raise max_minutes."
        return amend(proof, reasons=[reason], scope="partial")
    base = context.base
    every = context.base_run.sizes if base.problem else base.files
    files = list(dict.fromkeys([*context.changed_tests, *context.related_tests, *every]))
    parts = _Parts(context, changed)
    if cut_off:
        parts.add(cut_off, files)
    parts.run(files)
    left_out = [path for path in files if path not in parts.ended]
    if not left_out and not cut_off and 1.5 * parts.results.seconds < _limit(context, WHOLE_SHARE):
        whole = _run_whole(context, _limit(context, WHOLE_SHARE))  # The estimate was too high.
        if not whole.timed_out:
            return _accept(context, proof, whole)
    if not parts.results.cases and not parts.results.problem:
        reason = "The suite does not fit in the time, and no test of it got to its end. Raise max_minutes."
        return amend(proof, reasons=[reason], scope="partial")
    context.scope = Selection(files=[path for path in files if path in parts.ended])
    extent = Extent(files=len(files) - len(left_out), left_out=left_out)
    return _accept(context, amend(proof, scope="partial", extent=extent), parts.results)


class _Parts:
    """The candidate's results, as they are gathered from runs of a few files at a time."""

    def __init__(self, context: ProofContext, changed: TreeRun) -> None:
        self.results = changed
        # The files all of whose tests have run.
        self.ended = set(context.changed_tests)
        self._context = context
        self._kept_seconds = context.executor.seconds_left - _limit(context, PARTS_SHARE)

    @property
    def _seconds_left(self) -> float:
        return self._context.executor.seconds_left - self._kept_seconds

    def run(self, files: Sequence[str]) -> None:
        context, sizes = self._context, self._context.base_run.sizes
        pending = [path for path in files if path not in self.ended]
        seconds_a_test = context.expected_seconds / max(sum(sizes.values()), 1)
        while pending and self._seconds_left > 0 and not self.results.problem:
            # Some runners report nothing if they are cut off, so a part is sized for half of what is left.
            part = first_within(
                pending, lambda path: sizes.get(path, 1), self._seconds_left / 2 / (seconds_a_test or 1)
            )
            pending = pending[len(part) :]
            text = describe_parts(len(self.ended), len(files), seconds_left=self._seconds_left)
            context.executor.journal.append(Notice(topic="progress", text=text))
            run = context.first_run(Side.CANDIDATE, part, self._seconds_left)
            self.add(run, part)
            seconds_a_test = run.seconds / sum(sizes.get(path, 1) for path in part)

    def add(self, run: TreeRun, files: Sequence[str]) -> None:
        if run.timed_out:
            self.ended |= self._ended_files(run.ended_part)
            run = joined(run.ended_part, self._hanging(run))
        elif run.problem and self._context.first_run(Side.BASE, files, self._context.narrow_limit).problem:
            return  # These files cannot be run by themselves.
        else:
            self.ended.update(files)
        self.results = joined(self.results, replace(run, exit_code=0))

    def _ended_files(self, run: TreeRun) -> set[str]:
        """Find the files that a run got through before it was cut off. With parallel workers, several may be open."""
        base = self._context.base
        sizes = self._context.base_run.sizes if base.problem else Counter(case.file for case in base.cases.values())
        done = Counter(case.file for case in run.cases.values())
        return {path for path in run.files[:-1] if done[path] >= sizes.get(path, 0)}

    def _hanging(self, cut_off: TreeRun) -> TreeRun:
        """Tell a hang from a test that merely was running when the time was up. Only a hang gives a result."""
        context, executor = self._context, self._context.executor
        if not cut_off.interrupted:
            return TreeRun()
        selection = Selection.of(cut_off, cut_off.interrupted)
        job = SuiteJob(Side.BASE, context.claim.before, selection, executor.seconds_left / 20)
        before = executor.run(job)
        if before.problem or not before.passing:
            return TreeRun()
        limit = limit_for_rerun(before.seconds)
        after = executor.run(replace(job, subject=Side.CANDIDATE, tree=context.claim.tree, limit=limit))
        return after if after.timed_out and executor.seconds_left else TreeRun()
