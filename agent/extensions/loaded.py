"""The extensions of one run. Nothing is started until it is needed."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing

from agent.domain.task import Task
from agent.extensions.hooks import HookExecutor, StageHooks, ToolCallHooks, unknown_tools
from agent.extensions.mcp.servers import McpTools
from agent.extensions.trusted import Trusted
from agent.safety.redaction import Redactor
from agent.tools.working_copy import RunServices


class RunExtensions:
    def __init__(
        self,
        services: RunServices,
        task: Task,
        environ: Mapping[str, str],
        resources: ExitStack,
        warn: Callable[[str, str], None],
    ) -> None:
        repo, hooks = services.workspace.repo, services.settings.hooks
        trusted = Trusted(repo, task.trusted or task.base)
        runner = HookExecutor(services, trusted, Redactor.from_environ(environ), resources)
        self.tool_hooks = ToolCallHooks(hooks, runner)
        self.stage_hooks = StageHooks(hooks, runner, repo, task, warn)
        self.mcp = resources.enter_context(closing(McpTools(services, trusted, environ, warn)))
        services.journal.subscribe(self.stage_hooks.listen)
        for hook in hooks:
            for name in unknown_tools(hook):
                warn("hook", f"The hook `{hook.name}` waits for the tool `{name}`, but there is no such tool.")
