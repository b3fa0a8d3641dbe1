"""Released classes and functions of a run whose parameters or attributes have other names now."""

import inspect
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from agent.extensions import hooks, loaded
from agent.extensions.mcp import servers
from agent.pipeline import attempts, explorer, run, verdict
from agent.pipeline.agent_loop import agent
from agent.pipeline.dependencies import PackageSupplier
from agent.tools import textfile, tool, toolbox, working_copy

_NEW_NAMES = {"shop": "services", "bench": "working_copy", "job": "spec"}
_OLD_NAMES = {new: old for old, new in _NEW_NAMES.items()}


def _with_old_keywords(target: Any) -> Any:
    """Wrap a function, or each method of a class, so that it takes the released keywords."""
    if inspect.isclass(target):
        methods = inspect.getmembers(target, inspect.isfunction)
        wrapped = {name: _with_old_keywords(each) for name, each in methods if name == "__init__" or name[0] != "_"}
        return type(target.__name__, (target,), wrapped)

    def call(*args: Any, **keywords: Any) -> Any:
        return target(*args, **{_NEW_NAMES.get(name, name): value for name, value in keywords.items()})

    parameters = inspect.signature(target).parameters.values()
    old = [each.replace(name=_OLD_NAMES.get(each.name, each.name)) for each in parameters]
    vars(call)["__signature__"] = inspect.Signature(old)
    return call


@dataclass(frozen=True)
class Workshop(working_copy.RunServices):
    test_files: frozenset[str] = frozenset()
    red_at_start: set[str] = field(default_factory=set)
    flaky: set[str] = field(default_factory=set)
    steady: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        vars(self)["tests"] = working_copy.KnownTests(self.test_files, self.red_at_start, self.flaky, self.steady)


type.__setattr__(Workshop, "__setattr__", object.__setattr__)
# Callbacks are handed today's objects, so those get the old attributes too.
for _class, _old in [(run.TaskRun, "shop"), (working_copy.WorkingCopy, "shop"), (tool.ToolContext, "bench")]:
    setattr(_class, _old, property(attrgetter(_NEW_NAMES[_old])))
type.__setattr__(run.TaskRun, "bench", run.TaskRun.working_copy)

Agent = _with_old_keywords(agent.Agent)
Bench = _with_old_keywords(working_copy.WorkingCopy)
Context = _with_old_keywords(tool.ToolContext)
Ending = verdict.StopRun
Extensions = _with_old_keywords(loaded.RunExtensions)
HookRunner = _with_old_keywords(hooks.HookExecutor)
Hooks = _with_old_keywords(toolbox.CallHooks)
McpTools = _with_old_keywords(servers.McpTools)
Notebook = _with_old_keywords(attempts.AttemptTracker)
Run = _with_old_keywords(run.TaskRun)
Server = _with_old_keywords(servers.Server)
Supplier = _with_old_keywords(PackageSupplier)
ToolHooks = _with_old_keywords(hooks.ToolCallHooks)
explore = _with_old_keywords(explorer.ask_explorer)
read_text_file = _with_old_keywords(textfile.load_text_file)
relative = _with_old_keywords(textfile.relative_path)
