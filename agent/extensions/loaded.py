"""The extensions of one run. Nothing is started until it is needed."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing

from agent.domain.task import Task
from agent.extensions.hooks import HookRunner
from agent.extensions.mcp.tools import McpTools
from agent.extensions.stage_hooks import StageHooks
from agent.extensions.tool_hooks import ToolHooks, unknown_tools
from agent.extensions.trusted import Trusted
from agent.safety.redaction import Redactor
from agent.tools.bench import Workshop


class Extensions:
    def __init__(
        self,
        shop: Workshop,
        task: Task,
        environ: Mapping[str, str],
        resources: ExitStack,
        warn: Callable[[str, str], None],
    ) -> None:
        repo, hooks = shop.workspace.repo, shop.settings.hooks
        trusted = Trusted(repo, task.trusted or task.base)
        runner = HookRunner(shop, trusted, Redactor.from_environ(environ), resources)
        self.tool_hooks = ToolHooks(hooks, runner)
        self.stage_hooks = StageHooks(hooks, runner, repo, task, warn)
        self.mcp = resources.enter_context(closing(McpTools(shop, trusted, environ, warn)))
        shop.journal.subscribe(self.stage_hooks.listen)
        for hook in hooks:
            for name in unknown_tools(hook):
                warn("hook", f"The hook `{hook.name}` waits for the tool `{name}`, but there is no such tool.")
