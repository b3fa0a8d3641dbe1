"""The doctor's checks of the model service: a free look-up of each model, and two paid turns with each role."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from agent.config.settings import Settings
from agent.domain.task import Task
from agent.journal.log import Journal
from agent.llm.access import find_access
from agent.llm.budget import Budget
from agent.llm.catalog import listing, thinks_adaptively
from agent.llm.endpoint import Endpoint, RequestFailed
from agent.llm.fallback import not_offered
from agent.llm.metered import Metered
from agent.llm.model import THINKING, Block, Message, ModelRequest, Reply, Role
from agent.llm.preflight import ROLES, look_up, own_models
from agent.llm.roles import effort_for, models_for
from agent.pipeline import explorer, reviewer
from agent.pipeline.agent_loop.conversation import text_block
from agent.pipeline.coder import coder_tools
from agent.pipeline.planner import planner_tools
from agent.pipeline.prompts import prompt
from agent.pipeline.tester import writing
from agent.safety.redaction import Redactor
from agent.setup.findings import Answer
from agent.tools.tool import Tool
from agent.tools.toolbox import is_granted

# The cap for all the paid turns together. They usually cost a fraction of it.
LIVE_USD = 0.5
_REPLY_TOKENS = 2_000
# The sum gives the model something to think about, so that a thinking block makes the round trip.
_OPENING = (
    "This is a test of the connection, and there is no task. Work out the sum of the primes below 40, and call "
    "list_files with that number as `path`. When you have the result, answer with the word OK and no call."
)


@dataclass(frozen=True)
class RoleTrial:
    role: Role
    prompt: str
    tools: Sequence[type[Tool]]


def check_key(settings: Settings, environ: Mapping[str, str]) -> Answer:
    access, own = find_access(settings, environ), own_models(settings)
    endpoint = _endpoint(settings, environ, Budget(settings))
    for model, role in own.items():
        if failure := look_up(endpoint, model):
            if failure.cause == "rejected":
                return "unknown", f"{access.address} did not count tokens ({failure}). Try `darner doctor --live`."
            return "failed", str(not_offered(role, model, failure) if failure.cause == "model" else failure)
    usable = f"{access.key_variable} may use {', '.join(own)}."
    fallbacks = dict.fromkeys(model for role in ROLES for model in models_for(settings, role) if model not in own)
    if missing := [f"{model} ({failure})" for model in fallbacks if (failure := look_up(endpoint, model))]:
        return "unknown", f"{usable} A run would skip these fallbacks: {', '.join(missing)}."
    return "ok", usable


def try_roles(settings: Settings, environ: Mapping[str, str]) -> Iterator[tuple[str, Callable[[], Answer]]]:
    """Try the roles in parallel. Yields each one's name with a call that waits for its answer, and then the cost."""
    limits = {"max_cost_usd": min(settings.max_cost_usd, LIVE_USD), "max_reply_tokens": _REPLY_TOKENS}
    settings = settings.model_copy(update=limits)
    budget = Budget(settings)
    endpoint = _endpoint(settings, environ, budget)
    with ThreadPoolExecutor() as pool:
        try:
            answers = {each.role: pool.submit(_try, each, settings, endpoint, budget) for each in _trials(settings)}
            yield from ((role, answer.result) for role, answer in answers.items())
        finally:
            budget.cancel()
    yield "cost", lambda: ("ok", f"These turns cost ${budget.spent.cost_usd:.3f}. Compare that with your invoice.")


def _endpoint(settings: Settings, environ: Mapping[str, str], budget: Budget) -> Endpoint:
    access = find_access(settings, environ)
    from agent.llm.sdk import SdkEndpoint  # The SDK takes seconds to import.

    return SdkEndpoint(access, settings.model_timeout_seconds, budget, Redactor.from_environ(environ))


def _trials(settings: Settings) -> list[RoleTrial]:
    task = Task(key="doctor", origin="issue", title="", start="", base="", target="")
    tester = [] if settings.independent_tests is False else [RoleTrial("tester", "tester", writing.TOOLS)]
    return [
        RoleTrial("planner", "planner", planner_tools(task, settings)),
        RoleTrial("coder", "coder", coder_tools(task)),
        RoleTrial("escalation", "coder", coder_tools(task)),
        *tester,
        RoleTrial("reviewer", "reviewer", reviewer.TOOLS),
        RoleTrial("helper", "explorer", explorer.TOOLS),
    ]


def _try(trial: RoleTrial, settings: Settings, endpoint: Endpoint, budget: Budget) -> Answer:
    """Hold two turns. No tool is run, and there is no retry or fallback, which would hide a fault."""
    name = models_for(settings, trial.role)[0]
    model = Metered(name, endpoint, settings, budget, Journal())
    specs = [tool.spec() for tool in trial.tools if is_granted(tool, settings)]
    opening: Message = {"role": "user", "content": [text_block(_OPENING)]}
    request = ModelRequest(trial.role, trial.role, prompt(trial.prompt, "ground_rules"), specs, [opening])
    try:
        first = model.complete(request)
        if first.stop_reason == "refusal":
            return "failed", f"{name} refused. {first.refusal}".strip()
        if not first.calls:
            return "failed", f"{name} called no tool, and stopped with `{first.stop_reason}`. Darner needs tool calls."
        results: list[Block] = [
            {"type": "tool_result", "tool_use_id": call.id, "content": "No file matches."} for call in first.calls
        ]
        turn = [{"role": "assistant", "content": first.content}, {"role": "user", "content": results}]
        second = model.complete(replace(request, messages=[opening, *turn]))
    except RequestFailed as failure:
        return "failed", f"{name}: {failure}"
    return _describe(trial.role, settings, len(specs), first, second)


def _describe(role: Role, settings: Settings, tools: int, first: Reply, second: Reply) -> Answer:
    name, usage = first.model, second.usage
    effort = f" at effort {effort_for(settings, role)}" if thinks_adaptively(name) else ""
    thought = any(block["type"] in THINKING for block in first.content)
    facts = [
        f"{name}{effort} took {tools} tools and made a call.",
        "It thought, and its thinking was accepted back." if thought else "It did not think.",
        f"{usage.cache_read:,} of {usage.prompt:,} tokens of its second prompt came from the cache.",
        f"That cost ${first.cost_usd + second.cost_usd:.4f}.",
    ]
    doubts = []
    if not usage.cache_read and settings.prompt_cache != "off":
        doubts.append("Unless this prompt was too short to be cached, a run will cost several times as much.")
    if not listing(settings, name).priced:
        doubts.append("Its price is not known, so it counts as the dearest model: state it under `prices`.")
    return "unknown" if doubts else "ok", " ".join([*facts, *doubts])
