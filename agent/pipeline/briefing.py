"""The parts that the roles' first messages are made of."""

from collections.abc import Iterable, Sequence

from agent.domain.plan import FailedAttempt
from agent.domain.task import PAST_FIXES, Comment, Task
from agent.errors import BadInput
from agent.pipeline.run import TaskRun
from agent.safety.untrusted import as_data, strip_hidden
from agent.text import escape_unprintable, strip_ansi
from agent.tools.commands import describe_check
from agent.tools.cutting import cut_line, cut_list, cut_middle
from agent.tools.reading import show_lines
from agent.tools.tool import ToolContext, ToolError

TASK_CHARACTERS = 30_000
COMMENT_CHARACTERS = 20_000
EVIDENCE_CHARACTERS = 12_000
CODE_CHARACTERS = 20_000


def document(sections: dict[str, str]) -> str:
    return "\n\n".join(f"# {heading}\n\n{text}" for heading, text in sections.items() if text)


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def task_text(task: Task) -> str:
    """All that people wrote about the task, without the parts that a reader of the page would not see."""
    return "\n\n".join(filter(None, [_statement(task), describe_comments(task.comments)]))


def evidence(task: Task) -> dict[str, str]:
    """What is about this task. Past fixes are about others, and only the planner is shown them."""
    return {heading: text for heading, text in task.evidence.items() if heading != PAST_FIXES}


def describe_task(task: Task) -> str:
    parts = [_setting(task), as_data("task", _statement(task))]
    if task.comments:
        parts.append(as_data("comments", describe_comments(task.comments)))
    for heading, text in evidence(task).items():
        parts.append(as_data(heading, cut_middle(strip_ansi(text), EVIDENCE_CHARACTERS)))
    return "\n\n".join(filter(None, [*parts, task.guidance]))


def describe_tests(run: TaskRun) -> str:
    lines = [f"Suite `{suite.name}` runs `{suite.command}` in `{suite.folder}`." for suite in run.services.suites]
    for heading, tests in (
        ("must turn green", run.task.red_tests),
        ("already fail", sorted(run.services.tests.red_at_start)),
    ):
        if tests:
            lines.append(f"These tests {heading}:\n{cut_list(tests, 10, 'Run the tests to see them.')}")
    if run.task.check:
        lines.append(f"This check must succeed, and run_lint runs it: `{run.task.check.command}`")
    return "\n".join(lines)


def describe_checks(run: TaskRun) -> str:
    if not (checks := run.services.ci_checks):
        return ""
    heading = "Each of these that passes now must pass with the change. run_lint runs them."
    return f"{heading}\n{bullets(cut_line(describe_check(check)) for check in checks)}"


def describe_failures(failures: Sequence[FailedAttempt]) -> str:
    if not failures:
        return ""
    records = (
        f"{number}. Change: {each.change}\n   Error: {each.error}\n"
        f"   Root cause: {each.root_cause or 'not established'}\n   Outcome: {each.outcome}"
        for number, each in enumerate(failures, 1)
    )
    return as_data("failed attempts", "\n".join(records))


def describe_code(context: ToolContext, ranges: Iterable[tuple[str, int, int | None]]) -> str:
    """Show as many of the ranges as fit, in order, but for those that do not exist or lie within earlier ones."""
    shown: list[str] = []
    for path, first, last in ranges:
        if sum(map(len, shown)) > CODE_CHARACTERS:
            break
        if last and context.shown.has_lines(path, first, last):
            continue
        try:
            shown.append(show_lines(context, path, first, last))
        except (ToolError, BadInput):
            continue
    return "\n\n".join(shown)


def root_guide(context: ToolContext) -> str:
    return context.working_copy.services.guides.for_path("any", context.shown)


def _setting(task: Task) -> str:
    """Name the issue and the branch, which changelogs and regression tests often cite."""
    subject = (
        f"issue #{task.number}" if task.origin == "issue" and task.number else task.ticket and f"ticket {task.ticket}"
    )
    branch = task.target and f"The change goes into the branch `{escape_unprintable(task.target)}`."
    return " ".join(filter(None, [subject and f"This is {subject}.", branch]))


def _statement(task: Task) -> str:
    title, body = strip_hidden(task.title), strip_hidden(task.body)
    # A task given as plain text has its first line for a title.
    return cut_middle(body if body.lstrip("# ").startswith(title) else f"{title}\n\n{body}", TASK_CHARACTERS).strip()


def describe_comments(comments: Iterable[Comment]) -> str:
    said = (f"{comment.author} wrote:\n{strip_hidden(comment.text)}" for comment in comments)
    return cut_middle("\n\n".join(said), COMMENT_CHARACTERS)
