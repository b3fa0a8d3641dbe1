"""Runs hooks in a copy of their own, where nothing that the model left behind can reach them."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from agent.config.extensions import Hook
from agent.extensions import script
from agent.extensions.trusted import Trusted, own_files
from agent.journal.events import Notice
from agent.safety.redaction import Redactor
from agent.tools.working_copy import RunServices
from agent.workspace.copy import Copy


@dataclass(frozen=True)
class HookResult:
    """What came of one hook."""

    failed: bool
    text: str
    # The files as it left them.
    tree: str


class HookExecutor:
    """Hooks take turns, whichever threads call them."""

    def __init__(self, services: RunServices, trusted: Trusted, redactor: Redactor, resources: ExitStack) -> None:
        self._services = services
        self._trusted = trusted
        self._redactor = redactor
        self._resources = resources
        self._copy: Copy | None = None
        self._lock = threading.Lock()

    def run(self, hook: Hook, tree: str, paths: Sequence[str], facts: Mapping[str, object]) -> HookResult:
        concerned = script.concerned(hook, paths)
        if concerned is None:
            return HookResult(False, "", tree)
        own = own_files(hook.command, hook.uses)
        timeout = min(hook.timeout_seconds, max(self._services.seconds_left(), 1))
        with self._lock:
            copy = self._copy_of(self._trusted.lay_over(tree, own))
            done = script.call(hook, copy, concerned, self._redactor.data(facts), timeout=timeout)
            # A command that was killed may have written half a file.
            left = tree if done.limit else self._trusted.lift_off(copy.snapshot(), tree, own)
        heard = HookResult(done.exit_code != 0, script.said(done), left)
        account = f"hook {hook.name} {'failed' if heard.failed else 'passed'}"
        self._services.journal.append(Notice(topic="hook", text=f"{account}: {heard.text}" if heard.text else account))
        return heard

    def _copy_of(self, tree: str) -> Copy:
        if self._copy is None:
            self._copy = self._resources.enter_context(self._services.workspace.copy(tree))
        else:
            self._copy.restore(tree)
        return self._copy
