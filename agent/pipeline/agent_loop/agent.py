"""The loop that every role runs: ask the model, carry out its calls, save, and step in when it is stuck or full."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from agent.domain.result import Outcome
from agent.errors import ServiceFailed
from agent.journal.events import Notice
from agent.llm.model import CONTEXT_OVERFLOW, Reply, Role, ToolCall
from agent.pipeline.agent_loop.conversation import Conversation, carry_over, text_block
from agent.pipeline.agent_loop.stuck import LAST_STRIKE, WINDOW, AgentStep, Strike, Symptom, TestResult, diagnose
from agent.pipeline.checkpoint import AgentState, Checkpoint, Handover
from agent.pipeline.images import image_blocks
from agent.pipeline.prompts import prompt
from agent.pipeline.run import TaskRun
from agent.pipeline.verdict import StopRun
from agent.tools.skills import skill_tools
from agent.tools.tool import Tool, ToolContext
from agent.tools.toolbox import Answer, Toolbox
from agent.tools.working_copy import WorkingCopy

CHARACTERS_PER_TOKEN = 3
# A conversation shorter than this is mostly its briefing, which compaction would not shrink.
MIN_TURNS_TO_COMPACT = 3
# The reviewer must stay a different model from the coder, and an explorer stays cheap.
_STRONGER: dict[Role, Role] = {"planner": "escalation", "coder": "escalation"}


@dataclass(frozen=True)
class TurnFeedback:
    """What a stage makes of a turn."""

    # For the model.
    notes: list[str] = field(default_factory=list)
    tree: str | None = None
    tests: list[TestResult] = field(default_factory=list)


@dataclass(frozen=True)
class AgentSpec:
    """What makes an agent a planner, a coder or a reviewer."""

    role: Role
    prompt: str
    tools: Sequence[type[Tool]]
    # The first message of each of its conversations. All that must never be dropped is in it.
    briefing: Callable[[ToolContext], str]
    watch: Callable[[Sequence[Answer]], TurnFeedback] = lambda _: TurnFeedback()
    # Adds the stage's own state to the checkpoint that ends a step.
    save: Callable[[Checkpoint], None] = lambda _: None
    explore: Callable[[str], str] | None = None
    # May raise, to keep a request from being made.
    before_step: Callable[[], None] = lambda: None
    # What it runs in a throwaway copy also runs on this tree.
    old_tree: str | None = None


class Agent:
    def __init__(self, run: TaskRun, name: str, spec: AgentSpec, working_copy: WorkingCopy) -> None:
        self._run = run
        self._name = name
        self._spec = spec
        self._working_copy = working_copy
        self._state = run.store.now.agents.get(name) or AgentState(role=spec.role)
        self._open_conversation()

    @property
    def model(self) -> str:
        return self._state.model

    @property
    def role(self) -> Role:
        return self._state.role

    @property
    def tokens(self) -> int:
        """Give the length of its conversation."""
        return self._state.tokens

    @property
    def comments_seen(self) -> int:
        """Count the comments that the task had when it last ended its work."""
        return self._state.handover.comments if self._state.handover else 0

    def work(self) -> Tool:
        """Continue until the model calls a tool that ends its work, and return that call."""
        while (handover := self._state.handover) is None:
            if self._state.strike and self._state.strike.is_cleared_by(self._state.steps):
                self._change(escalations=0, strike=None)
            if symptom := diagnose(self._state.steps):
                self._escalate(symptom)
            elif self._is_full():
                self._start_afresh(self._state.role)
            else:
                self._step()
            self._save()
        return next(tool for tool in self._spec.tools if tool.name == handover.tool).model_validate(handover.arguments)

    def send_back(self, text: str) -> None:
        """Reject what was handed over. The next `work` continues the same conversation."""
        self._change(handover=None, steps=[], escalations=0, strike=None)
        self._tell(text)
        self._save()

    def strengthen(self) -> None:
        """Hand the conversation, whole, to the stronger model or effort."""
        self._conversation.role = role = _STRONGER.get(self._spec.role, self._spec.role)
        self._change(role=role)

    def _step(self) -> None:
        self._spec.before_step()
        reply = self._conversation.send(self._state.pending) if self._state.turn else self._send_opening()
        if reply.stop_reason == "refusal":
            raise StopRun(Outcome.GAVE_UP, f"The model refused to work on this task. {reply.refusal}".strip())
        answers = self._toolbox.answer(reply.calls)
        feedback = self._spec.watch(answers)
        step = AgentStep(
            calls=[_fingerprint(each.call) for each in answers if each.decision in ("allowed", "approved")],
            tree=feedback.tree,
            tokens=max(reply.usage.prompt + reply.usage.output - self._state.tokens, 0),
            tests=feedback.tests,
        )
        last = next((each.call for each in answers if each.tool and each.tool.ends_work), None)
        self._change(
            model=reply.model,
            turn=self._state.turn + 1,
            pending=[each.block for each in answers],
            tokens=self._budget() if reply.stop_reason == CONTEXT_OVERFLOW else reply.usage.prompt + reply.usage.output,
            steps=[*self._state.steps, step][-WINDOW:],
            handover=last and Handover(tool=last.name, arguments=last.input, comments=len(self._run.task.comments)),
        )
        for note in feedback.notes if answers else [self._nudge(reply), *feedback.notes]:
            self._tell(note)

    def _send_opening(self) -> Reply:
        """Send the briefing, with the task's images unless the service refuses those."""
        opening = [text_block(self._spec.briefing(self._toolbox.context)), *self._state.pending]
        images = image_blocks(self._run.task) if self._spec.role != "helper" else []
        try:
            return self._conversation.send([*images, *opening])
        except ServiceFailed as error:
            if not (images and "image" in str(error).lower()):
                raise
            self._run.warn("attachments", "The model's service refused the task's images, so they were left out.")
            return self._conversation.send(opening)

    def _nudge(self, reply: Reply) -> str:
        if reply.stop_reason == "max_tokens":
            return "Your reply was cut off, and none of its calls was run. Continue in smaller steps."
        if reply.stop_reason == "schema_enforcement_failed":
            return "Your calls did not fit their schemas, and none was run."
        endings = " or ".join(tool.name for tool in self._spec.tools if tool.ends_work)
        return f"Continue with a tool call. When you are done, call {endings}."

    def _escalate(self, symptom: Symptom) -> None:
        """First advice, then a fresh start with a stronger model, then the end."""
        who = self._spec.prompt
        if self._state.escalations + 1 >= LAST_STRIKE:
            raise StopRun(Outcome.STUCK, f"The {who} {symptom.what}. Advice and a fresh start did not help.")
        self._run.journal.append(Notice(topic="stuck", text=f"The {who} {symptom.what}.", warning=True))
        if self._state.escalations == 1:
            self._start_afresh(_STRONGER.get(self._spec.role, self._spec.role), summarise=False)
        self._change(escalations=self._state.escalations + 1, strike=Strike.after(self._state.steps), steps=[])
        self._tell(f"You {symptom.what}. {symptom.advice}")

    def _budget(self) -> int:
        return min(self._run.settings.context_tokens, self._run.context_window(self._state.role))

    def _is_full(self) -> bool:
        state = self._state
        if state.turn < MIN_TURNS_TO_COMPACT:
            return state.tokens >= self._budget()
        upcoming = len(json.dumps(state.pending)) // CHARACTERS_PER_TOKEN
        return state.tokens + upcoming >= self._budget() * self._run.settings.compact_at

    def _start_afresh(self, role: Role, *, summarise: bool = True) -> None:
        """An agent that is stuck gets no summary: its own reasoning is what led it astray."""
        messages = [*self._conversation.messages, {"role": "user", "content": self._state.pending}]
        notes = []
        if summarise:
            notes.append(text_block(carry_over(self._run, self._conversation.name, messages, self._changed())))
        self._change(role=role, generation=self._state.generation + 1, turn=0, pending=notes, tokens=0)
        self._open_conversation()

    def _changed(self) -> list[str]:
        return self._working_copy.changed_paths() if self._spec.role == "coder" else []

    def _open_conversation(self) -> None:
        run, spec, state = self._run, self._spec, self._state
        name = f"{self._name}#{state.generation + 1}" if state.generation else self._name
        tools, context = (
            (*spec.tools, *skill_tools(run.services.guides), *run.extensions.mcp.for_role(spec.role)),
            ToolContext(self._working_copy, explore=spec.explore, old_tree=spec.old_tree),
        )
        self._toolbox = Toolbox(tools, context, name, run.approve, run.extensions.tool_hooks)
        system = prompt(spec.prompt, "ground_rules")
        self._conversation = Conversation(run, name, state.role, system, self._toolbox.specs, turns_done=state.turn)

    def _tell(self, text: str) -> None:
        self._change(pending=[*self._state.pending, text_block(text)])

    def _change(self, **fields: object) -> None:
        self._state = self._state.model_copy(update=fields)

    def _save(self) -> None:
        with self._run.store.update() as checkpoint:
            checkpoint.agents[self._name] = self._state
            self._spec.save(checkpoint)


def _fingerprint(call: ToolCall) -> str:
    return hashlib.sha256(json.dumps([call.name, call.input], sort_keys=True).encode()).hexdigest()[:12]
