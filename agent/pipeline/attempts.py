"""Tracks what the coder must not forget or lose: its steps, its failed attempts and its best tree."""

from collections.abc import Collection, Sequence

from agent.domain.plan import FailedAttempt
from agent.journal.events import AttemptFailed, AttemptSaved, Notice
from agent.pipeline.agent_loop.agent import TurnFeedback
from agent.pipeline.agent_loop.stuck import TestResult
from agent.pipeline.briefing import describe_failures
from agent.pipeline.checkpoint import CoderState
from agent.pipeline.coder_tools import UpdatePlan
from agent.pipeline.run import TaskRun
from agent.pipeline.verdict import Verdict
from agent.tools.commands import RunCommand
from agent.tools.cutting import cut_line, cut_middle
from agent.tools.editing import CreateFile, Edit
from agent.tools.observation import Observation, ObservedFailure
from agent.tools.scratch import is_output, scripts_run_by
from agent.tools.tool import Tool
from agent.tools.toolbox import Answer
from agent.tools.working_copy import WorkingCopy
from gates.paths import is_test_file, is_test_support

# The first run that is worse may be the middle of a change that takes two steps.
WORSE_RUNS_BEFORE_ROLLBACK = 2
DIFF_CHARACTERS = 40_000
LINES_IN_RECORD = 6


def is_worse(new: Observation, best: Observation, edited: Collection[str]) -> bool:
    """Compare two test runs by the tests that both show, leaving out those in `edited` files."""
    news = {test: each for test, each in new.failed.items() if test not in best.failed and each.file not in edited}
    if best.passed and any(failure.failed_to_load for failure in news.values()):
        return True
    return len(news.keys() & best.passed) > len(best.failed.keys() & new.passed)


def after_run(state: CoderState, seen: Observation, edited: Collection[str]) -> CoderState:
    best = state.best
    if best and best.tree != seen.tree and is_worse(seen, best, edited):
        return state.model_copy(update={"worse_runs": state.worse_runs + 1})
    # A test that this run left out is taken to stand as it last did.
    passed = sorted({*seen.passed, *(best.passed if best else ())} - seen.failed.keys())
    return state.model_copy(update={"best": seen.model_copy(update={"passed": passed}), "worse_runs": 0})


def must_roll_back(state: CoderState) -> bool:
    return state.worse_runs >= WORSE_RUNS_BEFORE_ROLLBACK


class AttemptTracker:
    def __init__(self, run: TaskRun, working_copy: WorkingCopy, state: CoderState) -> None:
        self.state = state
        self._run = run
        self._working_copy = working_copy

    def take_turn(self, answers: Sequence[Answer]) -> TurnFeedback:
        for answer in answers:
            if isinstance(answer.tool, UpdatePlan):
                self._revise(answer.tool)
            elif isinstance(answer.tool, Edit) and answer.tool.root_cause and self.state.failures:
                *earlier, last = self.state.failures
                self.change(failures=[*earlier, last.model_copy(update={"root_cause": answer.tool.root_cause})])
        observations, self._working_copy.observations = self._working_copy.observations, []
        self._note_suspects([answer.tool for answer in answers if answer.tool])
        # A red test with no fix yet, or with the fix stashed, is a step done well and not a failed attempt.
        attempts = [] if self._working_copy.has_stash else [seen for seen in observations if self._has_fix(seen.tree)]
        notes = [note for seen in attempts if (note := self._weigh(seen))]
        self.change(tree=self._working_copy.tree)
        tests = [
            TestResult(tree=seen.tree, selection=" ".join(seen.selection), passed=len(seen.passed), error=seen.error)
            for seen in observations
        ]
        return TurnFeedback(notes, self._working_copy.tree, tests)

    def note_verdict(self, verdict: Verdict) -> None:
        """Count a proof as a test run of its tree, which may have gone to `finish` with no other."""
        best, proof = self.state.best, verdict.proof
        if verdict.beats(best):
            failed = {test: ObservedFailure(error="it fails in the proof") for test in proof.regressions}
            if not failed and proof.counts.failed > len(proof.already_red):
                failed = {"proof": ObservedFailure(error="tests fail in the proof")}
            passed = sorted({*proof.fail_to_pass, *(best.passed if best else ())} - failed.keys())
            self.change(best=Observation(tree=proof.tree, passed=passed, failed=failed), worse_runs=0)

    def record_failure(self, tree: str, error: str, outcome: str) -> None:
        attempt = FailedAttempt(change=self._summarise(tree), error=cut_line(error), outcome=outcome)
        self._run.journal.append(AttemptFailed(attempt=attempt))
        self.change(failures=[*self.state.failures, attempt], failed_tree=tree)

    def change(self, **fields: object) -> None:
        self.state = self.state.model_copy(update=fields)

    def diff(self, tree: str) -> str:
        return cut_middle(self._run.repo.patch(self._run.task.start, tree).decode(errors="replace"), DIFF_CHARACTERS)

    def _revise(self, update: UpdatePlan) -> None:
        if update.steps:
            self._run.journal.append(Notice(topic="plan", text=f"The coder revised the plan: {update.reason or ''}"))
            self.change(steps=update.steps, done=[])
        self.change(done=sorted({*self.state.done, *update.done}))

    def _note_suspects(self, calls: Sequence[Tool]) -> None:
        lines = [call.command for call in calls if isinstance(call, RunCommand)]
        if not lines:
            return
        written = [call.path for call in calls if isinstance(call, CreateFile)]
        outputs = [path for path in self._paths(self.state.tree, self._working_copy.tree) if is_output(path)]
        scripts = [path for line in lines for path in scripts_run_by(line, self._working_copy.copy.path)]
        self.change(suspects=sorted({*self.state.suspects, *scripts, *set(outputs).difference(written)}))

    def _weigh(self, seen: Observation) -> str | None:
        best = self.state.best
        is_new = best is None or best.tree != seen.tree
        self.state = after_run(self.state, seen, self._paths(best.tree, seen.tree) if best else [])
        if is_new:
            label = f"{len(seen.passed)} passed, {len(seen.failed)} failed"
            self._run.journal.append(AttemptSaved(tree=seen.tree, label=label, diff=self.diff(seen.tree)))
        if best and must_roll_back(self.state):
            return self._roll_back(seen, best)
        if not seen.failed or seen.tree == self.state.failed_tree:
            return None
        self.record_failure(seen.tree, seen.error, f"{len(seen.failed)} failed, {len(seen.passed)} passed")
        if self.state.worse_runs:
            return "This is worse than your best attempt. If the next test run is too, the files go back to that one."
        return None

    def _roll_back(self, seen: Observation, best: Observation) -> str:
        self.record_failure(seen.tree, seen.error, "worse than an earlier attempt; rolled back")
        self._working_copy.restore(best.tree)
        self.change(worse_runs=0)
        self._run.journal.append(Notice(topic="rollback", text="Rolled back to the best attempt."))
        undone = ", ".join(self._paths(best.tree, seen.tree))
        return (
            f"Two test runs in a row were worse than your best attempt, so these files are back as they were in it: "
            f"{undone}. Try something other than these:\n{describe_failures(self.state.failures)}"
        )

    def _has_fix(self, tree: str) -> bool:
        return bool(self._source(self._paths(self._run.task.start, tree)))

    def _summarise(self, tree: str) -> str:
        """The files of the fix, and the first lines that it changes in them."""
        repo, start = self._run.repo, self._run.task.start
        paths = self._paths(start, tree)
        paths = self._source(paths) or paths
        diff = repo.patch(start, repo.graft(start, tree, paths)).decode(errors="replace").splitlines()
        lines = [" ".join(line.split()) for line in diff if line[:1] in "+-" and line[:3] not in ("+++", "---")]
        return cut_line(f"{', '.join(paths)}: {' | '.join(lines[:LINES_IN_RECORD])}")

    def _paths(self, old: str, new: str) -> list[str]:
        return [change.path for change in self._run.repo.changes(old, new)]

    @staticmethod
    def _source(paths: list[str]) -> list[str]:
        return [path for path in paths if not is_test_file(path) and not is_test_support(path)]
