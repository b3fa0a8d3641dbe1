"""The tester as the orchestrator and the judge see it. Whatever becomes of it, the run goes on."""

from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Self

from agent.domain.proof import ProofKind
from agent.domain.review import IndependentTests
from agent.errors import Cancelled, DarnerError
from agent.journal.events import Notice
from agent.pipeline.run import TaskRun
from agent.pipeline.tester.running import try_on_candidate, with_tests
from agent.pipeline.tester.writing import TesterConversation
from agent.pipeline.verdict import StopRun
from agent.text import counted
from agent.workspace.pool import shares_state

# The other kinds change no behaviour, or have their red test or check already.
TESTED_KINDS = (ProofKind.BUG, ProofKind.FEATURE, ProofKind.REFACTOR)
# Shares of `max_minutes` that a proven candidate waits: for the tests, and for a model that has yet to reply at all.
WAIT_FOR_TESTS = 1 / 6
WAIT_FOR_REPLY = 1 / 30
# A cancelled request ends well within this, and its cost belongs in the result.
SECONDS_TO_STOP = 2


class Tester:
    """Has tests written in a thread of its own while the `with` block lasts, and runs them on each candidate."""

    def __init__(self, run: TaskRun, kind: ProofKind) -> None:
        self._run = _before_the_pull_request(run) if run.task.round else run
        is_upkeep = run.task.merges or run.task.red_run
        self._is_wanted = run.settings.independent_tests is not False and kind in TESTED_KINDS and not is_upkeep
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="tester")
        self._writer: TesterConversation | None = None
        self._work: Future[None] | None = None

    def __enter__(self) -> Self:
        # Tests that share a service with the coder's would disturb each other, so then the tester works later.
        if self._is_wanted and not shares_state(self._run.settings):
            self._start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._writer and self._work and not self._work.done():
            # The run is over, and nothing else uses its model.
            self._run.budget.cancel()
            self._writer.working_copy.close()
            wait([self._work], SECONDS_TO_STOP)
        self._thread.shutdown(wait=False)

    def try_on(self, tree: str) -> IndependentTests | None:
        """Run the tests on a candidate. The first call waits for them, and freezes them."""
        if not self._is_wanted:
            return None
        if not self._run.store.now.tester.frozen:
            self._freeze(self._finish(tree))
        run, found = self._run, self._found
        results = [
            test.model_copy(update={"joined": test.caught and run.repo.read(tree, test.path) == test.content.encode()})
            for test in try_on_candidate(run, tree, found.usable)
        ]
        if results:
            self._say(f"Independent tests: {found.updated(results).tally}.")
        return found.updated(results)

    def joined_to(self, tree: str) -> str:
        """Add to a candidate those tests that caught a fault in an earlier one, and that it passes."""
        run = self._run
        caught = [test for test in self._found.usable if test.caught and run.repo.read(tree, test.path) is None]
        passing = [test for test in try_on_candidate(run, tree, caught) if test.status == "passed"]
        return with_tests(run.repo, tree, passing) if passing else tree

    @property
    def _found(self) -> IndependentTests:
        return self._run.store.now.tester.found

    def _start(self) -> None:
        run = self._run
        if run.store.now.tester.frozen:
            return
        if run.store.now.reviewed:
            self._freeze("This run began without a tester.")
        elif not run.services.suites:
            self._freeze("No test suite was found to run them with.")
        elif not {"write", "execute"} <= set(run.settings.permissions):
            self._freeze("The tester needs the permissions `write` and `execute`.")
        else:
            self._writer = TesterConversation(run, self._stop_if_frozen)
            self._work = self._thread.submit(self._writer.write)

    def _finish(self, tree: str) -> str:
        """Wait for the tester's work, and say what cut it short, if anything did."""
        limit = self._run.settings.max_minutes * 60
        if self._work is None:
            self._start()
        elif not wait([self._work], limit * WAIT_FOR_REPLY).done and not self._run.store.now.tester.turns:
            return "The tester's model did not reply in time."
        if (writer := self._writer) is None or self._work is None:
            return self._found.note
        seconds = min(limit * WAIT_FOR_TESTS, self._run.budget.seconds_left / 4)
        try:
            self._work.result(seconds)
            self._work = self._thread.submit(writer.add_names, tree)
            self._work.result(seconds)
        except Cancelled:
            raise
        except TimeoutError:
            return "The tester did not finish in time."
        except (StopRun, DarnerError) as error:
            # If the whole run is out of time or money, one that is resumed with more should still get its tests.
            self._run.budget.check()
            return f"The tester stopped. {error}"
        return ""

    def _freeze(self, note: str) -> None:
        found = self._found
        note = note or ("" if found.usable else "The tester handed in no usable test.")
        self._update(found=found.model_copy(update={"note": note}), frozen=True)
        self._say(f"The tester has {counted(len(found.usable), 'usable test')}. {note}" if found.usable else note)

    def _stop_if_frozen(self) -> None:
        if self._run.store.now.tester.frozen:
            raise Cancelled("The tests are frozen.")

    def _update(self, **fields: object) -> None:
        with self._run.store.update() as checkpoint:
            checkpoint.tester = checkpoint.tester.model_copy(update=fields)

    def _say(self, text: str) -> None:
        self._run.journal.append(Notice(topic="tester", text=text.strip()))


def _before_the_pull_request(run: TaskRun) -> TaskRun:
    """Derive a run that has a review round's requests, but neither the pull request's files nor its diff."""
    base = run.task.base
    return run.using(run.task.model_copy(update={"start": base, "evidence": {}, "guidance": ""}), start=base)
