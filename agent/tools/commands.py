"""Tools that run a command in the sandbox."""

import re
from collections.abc import Iterator

from pydantic import Field

from agent.domain.proof import Check
from agent.proof.ci_checks import CheckRuns, state_of
from agent.proof.executor import SuiteExecutor
from agent.sandbox.base import Completed
from agent.text import strip_ansi
from agent.tools.cutting import cut_list, cut_middle
from agent.tools.hints import cleans_ignored_files, hints_for
from agent.tools.tool import Tool, ToolContext, ToolError
from agent.tools.working_copy import WorkingCopy

# Inside the sandbox none of these can do harm beyond the copy. They are worth a question because they can lose work.
_RISKY = {
    "deletes files": r"\brm\s+(-\w*[rf]|--recursive|--force)|\bfind\b.*\s-delete\b|\b(shred|truncate)\b",
    "discards changes": r"\bgit\s+(reset|clean|checkout|restore|stash)\b",
    "asks for privileges": r"\b(sudo|su|chown|mount|mkfs|dd)\s",
    "tries to reach the network": r"\b(curl|wget|ssh|scp|nc)\s|\bgit\s+(push|fetch|pull|clone)\b",
    "installs software": r"\b(pip3?|npm|pnpm|yarn|cargo|apt(-get)?|gem|uv)\s+(pip\s+)?(install|add)\b",
}
# Of the time that is left.
_CHECKS_SHARE = 0.25
_CHECK_STATES = {
    "passed": "passes.",
    "broken": "fails with your change, and passes without it.",
    "already_red": "fails without your change too, so it does not count.",
    "not_run": "cannot start or end here, so it does not count.",
}


class RunCommand(Tool):
    """Run a shell line in the repository's root, with no network. Use it to check a hypothesis or to run a generator;
    for tests, use run_tests. Each call is a new shell, so `cd` and variables last only for that line. Files last,
    and those that it leaves in the repository become part of your change: keep scratch files in /tmp."""

    name = "run_command"
    tier = "execute"

    command: str = Field(min_length=1, pattern=r"^[^\x00]*$")
    timeout_seconds: int = Field(default=120, ge=1, le=1800)

    def risk(self, context: ToolContext) -> str | None:
        if context.working_copy.services.settings.sandbox == "none":
            return f"`{self.command}` would run with no sandbox"
        return next((f"`{self.command}` {why}" for why, sign in _RISKY.items() if re.search(sign, self.command)), None)

    def run(self, context: ToolContext) -> str:
        if cleans_ignored_files(self.command):
            advice = "Ignored files hold what was installed and built, which cannot be had again. Use `git clean -fd`."
            raise ToolError("refused", f"Nothing was run. {advice}")
        working_copy = context.working_copy
        done = working_copy.copy.run(self.command, timeout=working_copy.timeout(self.timeout_seconds))
        return self.describe(working_copy, done) + _changes(working_copy)

    def describe(self, working_copy: WorkingCopy, done: Completed) -> str:
        root, permissions = working_copy.copy.path, working_copy.services.settings.permissions
        hints = hints_for(self.command, done.output, root=root, permissions=permissions)
        if done.timed_out:
            hints.append("Run less at once, or raise `timeout_seconds`.")
        return "\n".join([describe_command(done), *(f"[{hint}]" for hint in hints)])


class RunLint(Tool):
    """Run the repository's own lint, type and format checks."""

    name = "run_lint"
    tier = "execute"

    def run(self, context: ToolContext) -> str:
        working_copy = context.working_copy
        check, parts = working_copy.services.check, []
        if check:
            timeout = working_copy.timeout()
            done = working_copy.copy.run(check.command, folder=check.folder, timeout=timeout, env=check.env)
            parts.append(describe_command(done) + _changes(working_copy))
        parts += _run_ci_checks(working_copy)
        if not parts:
            raise ToolError("not_configured", "This repository has no lint check that Darner knows of.")
        return "\n\n".join(parts)


def _run_ci_checks(working_copy: WorkingCopy) -> Iterator[str]:
    """Run CI's checks as the proof will: in a clean copy, and on the start too if they fail."""
    services = working_copy.services
    seconds = working_copy.timeout() * _CHECKS_SHARE
    executor = SuiteExecutor(services.workspace, services.suites, services.settings, services.journal, seconds)
    with executor, CheckRuns(executor, services.start, seconds) as runs:
        for check in (each for each in services.ci_checks if each != services.check):
            done = runs.run(check, working_copy.tree)
            state = state_of(done, runs.run(check, services.start) if done.exit_code and not done.timed_out else None)
            output = f" {describe_command(done)}" if state == "broken" else ""
            yield f"{describe_check(check)} {_CHECK_STATES[state]}{output}"


def describe_check(check: Check) -> str:
    return f"`{check.command}`" + ("" if check.folder == "." else f" in `{check.folder}`")


def describe_command(done: Completed) -> str:
    if done.timed_out:
        ending = f"Stopped at the time limit, after {done.seconds:.0f} s."
    elif done.limit:
        ending = f"Stopped at the {done.limit} limit."
    else:
        ending = f"Exit code {done.exit_code}."
    return f"{ending}\n{cut_middle(strip_ansi(done.output).strip()) or '(no output)'}"


def _changes(working_copy: WorkingCopy) -> str:
    changed = working_copy.sync()
    return "\nIt changed these files:\n" + cut_list(changed, 20, "They are part of your change too.") if changed else ""
