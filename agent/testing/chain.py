"""Follows a command that chains several programs, so that a test runner which never starts is noticed."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent.sandbox.base import Completed
from agent.testing.result import NOT_RUNNABLE_CODES
from agent.testing.runners.base import RunnerJob, read_if_present
from agent.testing.runners.registry import Use

_LOG = "chain.txt"
_NOTE = re.compile(r"^(\d{1,4}) (\d{1,3})$", re.MULTILINE)
_HAS_FALLBACK = re.compile(r"[\s)}]*\|\|")


@dataclass(frozen=True)
class Chain:
    """The runners of one shell line. Each notes that it started, and how it failed, in a file of the job."""

    line: str
    uses: Sequence[Use]
    job: RunnerJob

    def watched(self, use: Use, command: str) -> str:
        """The runner's command with its notes. A red runner does not keep the runners after it from starting."""
        if not self._is_chained(use):
            return command
        number, log = self.uses.index(use), shlex.quote(self.job.path(_LOG))
        passed_on = "0" if self._continues_after(use) else "$darner_code"
        on_failure = f"darner_code=$?; echo {number} $darner_code >> {log}; (exit {passed_on})"
        return f"{{ echo {number} 0 >> {log}; {command} || {{ {on_failure}; }}; }}"

    def outcome(self, completed: Completed) -> tuple[Completed, list[str]]:
        """The command's ending, red if any runner was, and the runners that never ran a test because of a failure."""
        log = (read_if_present(self.job.copy.exchange, f"{self.job.name}/{_LOG}") or b"").decode(errors="replace")
        notes = sorted((int(number), int(code)) for number, code in _NOTE.findall(log))
        codes = dict(notes)  # Of a runner in a loop, the highest.
        reached = max(codes, default=-1)
        exit_code, missed = completed.exit_code, []
        for number, use in enumerate(self.uses):
            code = codes.get(number, 0) if self._continues_after(use) or completed.exit_code else 0
            exit_code = exit_code or code
            was_not_reached = completed.exit_code and number > reached and self._is_chained(use)
            if was_not_reached or (code in NOT_RUNNABLE_CODES and len(self.uses) > 1):
                missed.append(" ".join(use.call.words))
        return replace(completed, exit_code=exit_code), missed

    def _is_chained(self, use: Use) -> bool:
        return self.line[use.call.start : use.call.end] != self.line.strip()

    def _continues_after(self, use: Use) -> bool:
        return use is not self.uses[-1] and not _HAS_FALLBACK.match(self.line, use.call.end)
