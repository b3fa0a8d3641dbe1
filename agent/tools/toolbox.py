"""Between the model and its tools: validate, decide, run and journal each call."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal, Protocol

from pydantic import ValidationError

from agent.config.settings import Settings
from agent.errors import BadInput, BadSettings
from agent.journal.events import ToolCalled
from agent.llm.model import ToolCall
from agent.tools.commands import RunCommand
from agent.tools.tool import Tool, ToolContext, ToolError
from agent.tools.working_copy import WorkingCopy

# Asks a person, and returns their answer. With nobody to ask, the sandbox is the guard.
Approve = Callable[[str], bool]
Decision = Literal["allowed", "approved", "denied", "invalid"]


class CallHooks(Protocol):
    """The repository's say in a call. Each returns notes for the model, or raises a `ToolError`."""

    def before(self, call: ToolCall, working_copy: WorkingCopy) -> list[str]: ...

    def after(
        self, call: ToolCall, tool: Tool, result: str, working_copy: WorkingCopy, tree_before: str
    ) -> list[str]: ...


@dataclass(frozen=True)
class Answer:
    call: ToolCall
    decision: Decision
    text: str
    # The call with its validated arguments, if it was carried out.
    tool: Tool | None = None

    @property
    def block(self) -> dict[str, Any]:
        return {"type": "tool_result", "tool_use_id": self.call.id, "content": self.text, "is_error": not self.tool}


class Toolbox:
    def __init__(
        self,
        tools: Sequence[type[Tool]],
        context: ToolContext,
        conversation: str,
        approve: Approve | None,
        hooks: CallHooks | None = None,
    ) -> None:
        self.context = context
        self._tools = {tool.name: tool for tool in tools}
        self._conversation = conversation
        self._approve = approve
        self._hooks = hooks
        self.specs = [tool.spec() for tool in tools if self._granted(tool)]

    def answer(self, calls: Sequence[ToolCall]) -> list[Answer]:
        """Run the calls in order; neighbours that only read run in parallel."""
        answers: list[Answer] = []
        for only_reads, group in groupby(calls, self._only_reads):
            batch = list(group)
            if only_reads and len(batch) > 1:
                with ThreadPoolExecutor(max_workers=8) as pool:
                    answers += pool.map(lambda call: self._answer(call, ()), batch)
            else:
                for call in batch:
                    answers.append(self._answer(call, answers))
        return answers

    def _only_reads(self, call: ToolCall) -> bool:
        return call.name in self._tools and self._tools[call.name].tier == "read"

    def _granted(self, tool: type[Tool]) -> bool:
        return is_granted(tool, self.context.working_copy.services.settings)

    def _answer(self, call: ToolCall, earlier: Sequence[Answer]) -> Answer:
        started = time.monotonic()
        decision: Decision = "invalid"
        try:
            tool = self._validate(call)
            decision = "denied"
            self._permit(tool, earlier)
            notes = self._hooks.before(call, self.context.working_copy) if self._hooks else []
            decision = self._confirm(tool)
            answer = Answer(call, decision, "\n".join(filter(None, [*self._carry_out(call, tool), *notes])), tool)
        except ToolError as error:
            answer = Answer(call, decision, str(error))
        self.context.working_copy.services.journal.append(
            ToolCalled(
                conversation=self._conversation,
                tool=call.name,
                arguments=call.input,
                decision=answer.decision,
                result=answer.text,
                failed=answer.tool is None,
                seconds=time.monotonic() - started,
            )
        )
        return answer

    def _validate(self, call: ToolCall) -> Tool:
        if call.name not in self._tools:
            raise ToolError("unknown_tool", f"Your tools are: {', '.join(spec.name for spec in self.specs)}.")
        try:
            return self._tools[call.name].model_validate(call.input)
        except ValidationError as error:
            faults = [f"{'.'.join(map(str, each['loc'])) or 'arguments'}: {each['msg']}" for each in error.errors()]
            raise ToolError("invalid_arguments", "; ".join(faults[:6])) from error

    def _permit(self, tool: Tool, earlier: Sequence[Answer]) -> None:
        if not self._granted(type(tool)):
            raise ToolError("denied", f"This repository's settings do not allow {tool.name}.")
        if any(answer.tool and answer.tool.ends_work for answer in earlier):
            raise ToolError("denied", "An earlier call of this turn ended your work.")
        if tool.ends_work and not all(answer.tool for answer in earlier):
            raise ToolError("denied", "An earlier call of this turn failed. Look at its error first.")

    def _confirm(self, tool: Tool) -> Decision:
        if self._approve is None or (risk := tool.risk(self.context)) is None:
            return "allowed"
        if not self._approve(risk):
            raise ToolError("denied", "The user said no. Find another way.")
        return "approved"

    def _carry_out(self, call: ToolCall, tool: Tool) -> list[str]:
        working_copy, tree = self.context.working_copy, self.context.working_copy.tree
        result = _run(tool, self.context)
        return [result, *(self._hooks.after(call, tool, result, working_copy, tree) if self._hooks else ())]


def is_granted(tool: type[Tool], settings: Settings) -> bool:
    is_permitted = tool.tier is None or tool.tier in settings.permissions
    return is_permitted and (settings.shell or not issubclass(tool, RunCommand))


def _run(tool: Tool, context: ToolContext) -> str:
    try:
        return tool.run(context) or "(no output)"
    except BadSettings:
        raise
    except BadInput as error:
        # Here the input is the model's: a path that leaves the copy, for one.
        raise ToolError("refused", str(error)) from error
    except (OSError, UnicodeError) as error:
        raise ToolError("failed", getattr(error, "strerror", None) or str(error)) from error
