"""Runs a command or tests in a copy that is thrown away, for the roles that must not change the work.

The tools have the names of the coder's, so that the same `permissions`, `shell` setting and hooks govern them.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice

from pydantic import Field

from agent.sandbox.base import Completed
from agent.testing.report import Case
from agent.testing.run import run_suite
from agent.testing.suites import Suite
from agent.tools.calls import describe_calls, functions_called
from agent.tools.commands import RunCommand, describe_command
from agent.tools.testing import RunTests
from agent.tools.textfile import TextFile, relative_path
from agent.tools.tool import Arguments, ToolContext, ToolError
from agent.tools.working_copy import WorkingCopy

MAX_TRACED_SECONDS = 20


class TemporaryFile(Arguments):
    path: str
    content: str


class TryCommand(RunCommand):
    """Run a shell line in the root of a throwaway copy of the repository, with no network. Use it to reproduce a
    fault or to see what code really does. Whatever it changes in the repository is undone afterwards. If it fails,
    you may also see which of the repository's functions it went through."""

    throwaway = True

    files: list[TemporaryFile] = Field(default=[], max_length=20)
    """Files to write first, for this call alone, such as a script."""

    def run(self, context: ToolContext) -> str:
        def attempt(copy: WorkingCopy) -> str:
            failed = copy.build()
            problem = f"The build failed first. {describe_command(failed)}\n\n" if failed else ""
            run = partial(self._run_in, copy)
            done = run({})
            calls = functions_called(copy, run) if done.exit_code and _is_worth_tracing(context, done.seconds) else []
            return problem + self.describe(copy, done) + describe_calls(calls)

        return _on_each_tree(context, self.files, attempt)

    def _run_in(self, copy: WorkingCopy, env: Mapping[str, str]) -> Completed:
        with with_files(copy, self.files):
            return copy.copy.run(self.command, timeout=copy.timeout(self.timeout_seconds), env=env)


class TryTests(RunTests):
    """Run tests in a throwaway copy of the repository, and get their failures, grouped by cause."""

    throwaway = True

    tests: list[str] = Field(min_length=1)
    """Test files from the repository's root, or ids of single tests as failures name them."""
    files: list[TemporaryFile] = Field(default=[], max_length=20)
    """Files to write first, for this call alone, such as a new test file."""

    def run(self, context: ToolContext) -> str:
        def attempt(copy: WorkingCopy) -> str:
            with with_files(copy, self.files):
                text, runs = self.run_in(copy)
                failing = (
                    partial(_run_again, copy, suite, run.report.failures[0])
                    for suite, run in runs
                    if run.report.failures and _is_worth_tracing(context, run.completed.seconds)
                )
                return text + "".join(describe_calls(functions_called(copy, run)) for run in islice(failing, 1))

        return _on_each_tree(context, self.files, attempt)


@contextmanager
def with_files(copy: WorkingCopy, files: Sequence[TemporaryFile]) -> Iterator[None]:
    """Write the files into the copy, and put its tree back afterwards."""
    tree = copy.tree
    try:
        for file in files:
            path = relative_path(copy, file.path)
            copy.files_at(path).write(path, TextFile(file.content).encode())
        copy.sync()
        yield
    finally:
        copy.restore(tree)


def _is_worth_tracing(context: ToolContext, seconds: float) -> bool:
    """Tracing takes a second run. It helps to find a cause, and would only blur a comparison of two trees."""
    return context.old_tree is None and seconds < MAX_TRACED_SECONDS


def _run_again(copy: WorkingCopy, suite: Suite, case: Case, env: Mapping[str, str]) -> None:
    timeout = copy.timeout(5 * MAX_TRACED_SECONDS)
    run_suite(copy.copy, suite, copy.services.settings, select=[case], timeout=timeout, env=env)


def _on_each_tree(context: ToolContext, files: Sequence[TemporaryFile], attempt: Callable[[WorkingCopy], str]) -> str:
    working_copy = context.working_copy
    if files and "write" not in working_copy.services.settings.permissions:
        raise ToolError("denied", "This repository's settings do not allow writing files. Leave `files` out.")
    new = attempt(working_copy.throwaway(working_copy.tree))
    if context.old_tree is None:
        return new
    old = attempt(working_copy.throwaway(context.old_tree))
    if old == new:
        return f"The same before and after the change:\n{new}"
    return f"Before the change:\n{old}\n\nAfter the change:\n{new}"
