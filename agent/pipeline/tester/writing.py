"""The tester's conversation. All that it is ever told comes from this file: the task, the base, and at most names."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Literal

from pydantic import Field

from agent.domain.result import Outcome
from agent.domain.review import IndependentTest
from agent.index.facts import Symbol
from agent.index.locate import locate
from agent.index.syntax import analyse
from agent.pipeline import briefing
from agent.pipeline.agent_loop.agent import Agent, AgentSpec, TurnFeedback
from agent.pipeline.checkpoint import Checkpoint, TesterState
from agent.pipeline.likely import likely_code, likely_tests
from agent.pipeline.run import TaskRun
from agent.pipeline.tester.running import check_on_base, dropped
from agent.pipeline.verdict import StopRun
from agent.safety.untrusted import as_data
from agent.tools.catalog import READING
from agent.tools.cutting import cut_list
from agent.tools.editing import CreateFile, Edit
from agent.tools.testing import RunTests
from agent.tools.tool import Arguments, Tool, ToolContext
from agent.tools.toolbox import Answer
from agent.workspace.repository import Repository
from gates.grammars import language_of
from gates.paths import is_test_code, is_test_config

NAME = "tester"
MAX_TURNS = 8
MAX_TESTS = 12
MAX_FILE_CHARACTERS = 20_000
# Fewer words than this are found in any text.
MIN_QUOTE_WORDS = 2
MAX_SIGNATURES = 40
LIKELY_FILES = 5
EXAMPLE_LINES = 40


class WrittenTest(Arguments):
    path: str
    """A test file that you created."""
    kind: Literal["acceptance", "guard"]
    expects: str = Field(min_length=1)
    """The behaviour that it checks, in one short sentence for the maintainer."""
    quote: str = ""
    """For an acceptance test: the words of the task that it rests on, copied exactly, in one piece."""


class SubmitTests(Tool):
    """Hand in all of your tests. Code checks each on a clean copy of the repository as it is now."""

    name = "submit_tests"
    ends_work = True

    tests: list[WrittenTest] = Field(max_length=MAX_TESTS)
    needs_names: bool = False
    """Set this if the task asks for something new and leaves its name open. Once the change is written, you get its
    new signatures, and can add the acceptance tests that need them."""


TOOLS: tuple[type[Tool], ...] = (*READING, CreateFile, Edit, RunTests, SubmitTests)


class TesterConversation:
    """Has the model write tests, and keeps in the checkpoint what code made of them."""

    def __init__(self, run: TaskRun, before_step: Callable[[], None]) -> None:
        self._run = run
        self._before_step = before_step
        self._turns = self._state.turns
        self._useless_replies = 0
        self.working_copy = run.working_copy(NAME, self._state.tree or run.task.start)
        spec = AgentSpec(
            "tester", "tester", TOOLS, partial(_briefing, run), self._watch, self._save, before_step=self._check_turns
        )
        self._agent = Agent(run, NAME, spec, self.working_copy)

    def write(self) -> None:
        """Take the model's tests. It gets one chance to correct those that code drops."""
        while True:
            answer = self._agent.work()
            assert isinstance(answer, SubmitTests)
            tests = self._checked(answer.tests)
            found = self._state.found.model_copy(update={"model": self._agent.model, "tests": tests})
            self._keep(found=found, needs_names=answer.needs_names)
            if not found.having("dropped") or self._state.corrected or self._turns >= MAX_TURNS:
                return
            self._keep(corrected=True)
            problems = (f"{test.path}: {test.reason}\n{test.failure}".strip() for test in found.having("dropped"))
            self._agent.send_back(
                "These tests were dropped. Correct them or leave them out, and hand in the whole list again.\n"
                + as_data("dropped tests", briefing.bullets(problems))
            )

    def add_names(self, tree: str) -> None:
        """Give the model the tree's new signatures, once, if it asked for them."""
        state, run = self._state, self._run
        if state.needs_names and not state.has_names and (names := new_signatures(run.repo, run.task.start, tree)):
            self._keep(has_names=True)
            self._agent.send_back(
                "The change has these new signatures. They give you names, and no requirement. Add the acceptance "
                "tests that needed them, and hand in the whole list again.\n"
                + as_data("signatures", cut_list(names, MAX_SIGNATURES, ""))
            )
            self.write()

    @property
    def _state(self) -> TesterState:
        return self._run.store.now.tester

    def _checked(self, written: Sequence[WrittenTest]) -> list[IndependentTest]:
        run, tests = self._run, []
        task = "\n".join([briefing.task_text(run.task), *briefing.evidence(run.task).values()])
        for path, each in {each.path.removeprefix("./"): each for each in written}.items():
            content = (run.repo.read(self.working_copy.tree, path) or b"").decode(errors="replace")
            test = IndependentTest(path=path, kind=each.kind, expects=each.expects, quote=each.quote, content=content)
            problem = why_unusable(test, task, is_new=run.repo.read(run.task.start, path) is None)
            tests.append(dropped(test.model_copy(update={"content": ""}), problem) if problem else test)
        known = self._state.found.usable
        unchecked = [test for test in tests if test.status != "dropped" and test not in known]
        checked = {test.path: test for test in check_on_base(run, unchecked)}
        return [checked.get(test.path, test) for test in tests]

    def _check_turns(self) -> None:
        self._before_step()
        if self._turns >= MAX_TURNS:
            raise StopRun(Outcome.LIMIT_REACHED, f"It used all of its {MAX_TURNS} turns.")

    def _watch(self, answers: Sequence[Answer]) -> TurnFeedback:
        self._turns += 1
        is_useless = all(answer.decision == "invalid" for answer in answers)
        self._useless_replies = self._useless_replies + 1 if is_useless else 0
        if self._useless_replies >= 2:
            raise StopRun(Outcome.STUCK, "Its model gave no usable answer.")
        left = MAX_TURNS - self._turns
        notes = [f"Turns left: {left}. Call submit_tests by then, or the rest is lost."] if 0 < left <= 3 else []
        return TurnFeedback(notes, self.working_copy.tree)

    def _save(self, checkpoint: Checkpoint) -> None:
        checkpoint.tester = checkpoint.tester.model_copy(update={"tree": self.working_copy.tree, "turns": self._turns})

    def _keep(self, **fields: object) -> None:
        with self._run.store.update() as checkpoint:
            if not checkpoint.tester.frozen:
                checkpoint.tester = checkpoint.tester.model_copy(update=fields)


def why_unusable(test: IndependentTest, task: str, *, is_new: bool) -> str | None:
    """Say what rules a test out before it is run, if anything does."""
    if not (is_new and test.content.strip()) or is_test_config(test.path):
        return "It is not a new test file."
    if len(test.content) > MAX_FILE_CHARACTERS:
        return f"It is longer than {MAX_FILE_CHARACTERS:,} characters."
    if test.kind == "acceptance" and not is_quoted(test.quote, task):
        return "The task does not have the words that it quotes."
    return None


def is_quoted(quote: str, text: str) -> bool:
    """Tell whether the text has the quote's words in a row. Case, punctuation and markup do not count."""

    def words(source: str) -> list[str]:
        # Chinese and Japanese put no space between words.
        return re.findall(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+", source.casefold())

    quoted = words(quote)
    return len(quoted) >= MIN_QUOTE_WORDS and f" {' '.join(quoted)} " in f" {' '.join(words(text))} "


def new_signatures(repo: Repository, base: str, tree: str) -> list[str]:
    """List the public definitions that the tree's source adds or declares anew, with no body and no value."""

    def declared(revision: str, path: str) -> Iterator[str]:
        symbols = analyse(language_of(path), repo.read(revision, path) or b"").symbols(path)
        functions = {symbol.qualified_name for symbol in symbols if symbol.kind in ("function", "method")}
        return (_declaration(each) for each in symbols if each.name[0] != "_" and each.parent not in functions)

    found = []
    for change in repo.changes(base, tree):
        if not is_test_code(change.path):
            known = set(declared(base, change.path))
            found += [f"{change.path}: {each}" for each in declared(tree, change.path) if each not in known]
    return found


def _declaration(symbol: Symbol) -> str:
    text = symbol.name if symbol.kind == "variable" else symbol.signature
    return f"in {symbol.parent}, {text}" if symbol.parent else text


def _briefing(run: TaskRun, context: ToolContext) -> str:
    hits = locate(context.working_copy.index, briefing.task_text(run.task), top=LIKELY_FILES)
    tests = likely_tests(context, hits)[:LIKELY_FILES]
    return briefing.document(
        {
            "Task": briefing.describe_task(run.task),
            "Conventions": briefing.root_guide(context),
            "Tests": briefing.describe_tests(run),
            "Likely files": briefing.bullets(hit.path for hit in hits),
            "Likely code": likely_code(context, hits),
            "Their tests": briefing.bullets(tests),
            "How the first begins": briefing.describe_code(context, [(path, 1, EXAMPLE_LINES) for path in tests[:1]]),
        }
    )
