"""Hooks before and after the model's tool calls."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from agent.config.extensions import Hook
from agent.extensions.hooks import HookExecutor, HookResult
from agent.llm.model import ToolCall
from agent.safety.untrusted import as_data
from agent.tools.textfile import relative_path
from agent.tools.tool import Tool, ToolError
from agent.tools.working_copy import WorkingCopy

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
        keeps_edits = tool.tier in ("write", "execute") or call.name == _HAND_IN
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
    return list(dict.fromkeys(relative_path(working_copy, path) for path in _named_in(call.input)))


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
