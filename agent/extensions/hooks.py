"""Runs hooks around stages and tool calls, in a copy of their own that nothing the model left behind can reach."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase

from agent.config.extensions import Hook
from agent.domain.task import Task
from agent.extensions import script
from agent.extensions.trusted import Trusted, own_files
from agent.journal.events import AttemptSaved, Entry, GatesRan, Notice, PlanMade, ProofMade, Reviewed, Stage
from agent.llm.model import ToolCall
from agent.safety.redaction import Redactor
from agent.safety.untrusted import as_data
from agent.tools.textfile import relative_path
from agent.tools.tool import Tool, ToolError
from agent.tools.working_copy import RunServices, WorkingCopy
from agent.workspace.copy import Copy
from agent.workspace.repository import Repository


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


class StageHooks:
    def __init__(
        self,
        hooks: Sequence[Hook],
        runner: HookExecutor,
        repo: Repository,
        task: Task,
        warn: Callable[[str, str], None],
    ) -> None:
        self._hooks = hooks
        self._runner = runner
        self._repo = repo
        self._warn = warn
        self._start = self._tree = task.start
        self._known: dict[str, object] = {"task": task.model_dump(mode="json")}
        self._stage: Stage | None = None
        self._lock = threading.Lock()

    def listen(self, entry: Entry) -> None:
        """Note what the run has found so far, for the next hook's input."""
        match entry.event:
            case PlanMade(plan=plan):
                self._known["plan"] = plan.model_dump(mode="json")
            case AttemptSaved(tree=tree):
                self._tree = tree
                self._known = {name: self._known[name] for name in ("task", "plan") if name in self._known}
            case ProofMade(proof=proof):
                self._known["proof"] = proof.model_dump(mode="json")
            case GatesRan(findings=findings):
                self._known["findings"] = list(map(asdict, findings))
            case Reviewed(review=review):
                self._known["review"] = review.model_dump(mode="json")

    def move_to(self, stage: Stage | None) -> str | None:
        """End the current stage and start the next, if there is one. Returns why the run must stop instead."""
        with self._lock:
            ended, self._stage = self._stage, stage
            if ended == stage:
                return None
            after = [hook for hook in self._hooks if ended in hook.after_stage]
            before = [hook for hook in self._hooks if stage in hook.before_stage]
            return self._run(after, "after", ended) or self._run(before, "before", stage)

    def _run(self, hooks: Sequence[Hook], when: str, stage: Stage | None) -> str | None:
        for hook in hooks:
            paths = [change.path for change in self._repo.changes(self._start, self._tree)]
            heard = self._runner.run(hook, self._tree, paths, {"event": f"{when}_stage", "stage": stage, **self._known})
            if heard.failed:
                objection = f"The hook `{hook.name}` failed {when} the stage `{stage}`: {heard.text}"
                if hook.blocking:
                    return objection
                self._warn("hook", objection)
        return None


_PATH_ARGUMENTS = ("path", "to")
# The call that hands the change in. It concerns every file of the change.
_HAND_IN = "finish"


class ToolCallHooks:
    def __init__(self, hooks: Sequence[Hook], runner: HookExecutor) -> None:
        self._hooks = hooks
        self._runner = runner

    def before(self, call: ToolCall, working_copy: WorkingCopy) -> list[str]:
        notes = []
        for hook in self._hooks:
            if _matches(call.name, hook.before_tool):
                heard = self._runner.run(
                    hook, working_copy.tree, _paths(call, working_copy), _facts("before_tool", call)
                )
                if heard.failed and hook.blocking:
                    raise ToolError("denied", f"The call was not made. {_report(hook, heard)}")
                notes.append(_report(hook, heard))
        return notes

    def after(self, call: ToolCall, tool: Tool, result: str, working_copy: WorkingCopy, tree_before: str) -> list[str]:
        hooks = [hook for hook in self._hooks if _matches(call.name, hook.after_tool)]
        if not hooks:
            return []
        paths = _changed(working_copy, tree_before, working_copy.tree) or _paths(call, working_copy)
        # A planner's or a reviewer's reading must not become an edit.
        keeps_edits = (tool.tier in ("write", "execute") and not tool.throwaway) or call.name == _HAND_IN
        notes = [result]
        for hook in hooks:
            heard = self._runner.run(hook, working_copy.tree, paths, _facts("after_tool", call) | {"result": result})
            notes.append(_report(hook, heard))
            if keeps_edits and (edited := _changed(working_copy, working_copy.tree, heard.tree)):
                working_copy.restore(heard.tree)
                notes.append(f"The hook `{hook.name}` edited {', '.join(edited)}. Read again before you edit there.")
            if heard.failed and hook.blocking:
                raise ToolError("hook", "\n".join(filter(None, ["The call was made, but a hook objects.", *notes])))
        return notes[1:]


def unknown_tools(hook: Hook) -> list[str]:
    """List a hook's tool names that match no tool, since a misspelling would silently switch it off."""
    known = [getattr(tool, "name", "") for tool in _kinds_of(Tool)]
    patterns = (*hook.before_tool, *hook.after_tool)
    return [each for each in patterns if "__" not in each and not any(fnmatchcase(name, each) for name in known)]


def _kinds_of(tool: type[Tool]) -> Iterator[type[Tool]]:
    for kind in tool.__subclasses__():
        yield from (kind, *_kinds_of(kind))


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _facts(event: str, call: ToolCall) -> dict[str, object]:
    return {"event": event, "tool": call.name, "arguments": call.input}


def _report(hook: Hook, heard: HookResult) -> str:
    if not heard.text:
        return ""
    return f"The repository's hook `{hook.name}` {'failed' if heard.failed else 'says'}:\n{as_data('hook', heard.text)}"


def _paths(call: ToolCall, working_copy: WorkingCopy) -> list[str]:
    if call.name == _HAND_IN:
        return working_copy.changed_paths()
    paths = dict.fromkeys(relative_path(working_copy, path) for path in _named_in(call.input))
    # A scratch file in /tmp is not in the hook's copy.
    return [path for path in paths if not path.startswith("/")]


def _named_in(arguments: object) -> Iterator[str]:
    if isinstance(arguments, list):
        for item in arguments:
            yield from _named_in(item)
    elif isinstance(arguments, dict):
        for name, value in arguments.items():
            yield from [value] if name in _PATH_ARGUMENTS and isinstance(value, str) else _named_in(value)


def _changed(working_copy: WorkingCopy, old: str, new: str) -> list[str]:
    changes = working_copy.repo.changes(old, new) if old != new else []
    return [path for change in changes for path in (change.old_path, change.path) if path]
