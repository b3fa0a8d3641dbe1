"""One attempt at a request: hold the most it can cost, stream it, settle, and write it in the journal."""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass

from agent.config.models import ModelKeys
from agent.domain.usage import Usage
from agent.journal.events import ModelCalled, ModelFailed, Notice
from agent.journal.log import Journal
from agent.llm.budget import Budget, Hold
from agent.llm.catalog import listing
from agent.llm.endpoint import Endpoint, RequestFailed
from agent.llm.history import PromptHistory
from agent.llm.model import CONTEXT_OVERFLOW, Block, CacheLife, ModelRequest, Reply, sendable
from agent.llm.roles import effort_for
from agent.llm.wire import StreamedReply, prompt_body, request_body

# A shorter reply is more likely to be cut off than to help.
_USEFUL_REPLY_TOKENS = 2000
# Few replies are longer. It is all that one may get beside other requests, and all that the tester ever gets.
_AMPLE_REPLY_TOKENS = 16_000
# Well above any model's speed. It bounds the unseen thinking in a stream that broke.
_TOKENS_PER_SECOND = 1000
# The service calls its own count an estimate.
_COUNT_MARGIN = 1.05
# Keeps rounding on the safe side of the cap.
_ROUNDING_USD = 1e-9


@dataclass(frozen=True)
class _Grant:
    hold: Hold
    prompt_tokens: int
    max_tokens: int
    cache: CacheLife


class Metered:
    def __init__(
        self,
        name: str,
        endpoint: Endpoint,
        settings: ModelKeys,
        budget: Budget,
        journal: Journal,
        on_text: Callable[[str], None] | None = None,
    ) -> None:
        self._name, self._endpoint, self._settings = name, endpoint, settings
        self._budget, self._journal, self._on_text = budget, journal, on_text
        self._listing = listing(settings, name)
        self._history = PromptHistory(settings)
        if not self._listing.priced:
            text = f"No price is known for {name}, so it counts as the dearest model. State its price under `prices`."
            journal.append(Notice(topic="price", text=text, warning=True))

    def complete(self, request: ModelRequest) -> Reply:
        grant = self._reserve(request)
        arrival, started = StreamedReply(), self._budget.clock()
        try:
            content, stop_reason = self._receive(request, grant, arrival)
        except BaseException as error:
            usage = self._most_used(grant, arrival, error, self._budget.clock() - started)
            cost = self._settle(grant, usage, answered=False)
            failed = ModelFailed(role=request.role, model=self._name, error=str(error), usage=usage, cost_usd=cost)
            self._journal.append(failed)
            raise
        usage = arrival.usage
        if usage.prompt:
            self._history.remember(request, usage, started)
        elif stop_reason != CONTEXT_OVERFLOW:  # A compatible server that reports no usage.
            usage = Usage(input=grant.prompt_tokens, output=min(grant.max_tokens, arrival.received_bytes))
        cost = self._settle(grant, usage, answered=True)
        reply = Reply(content, stop_reason, usage, self._name, cost, arrival.refusal)
        self._journal.append(model_called(request, reply, self._budget.clock() - started))
        return reply

    def _reserve(self, request: ModelRequest) -> _Grant:
        """Hold the money for one request.

        When money is short: count the prompt exactly, cache it for less long, then ask for a shorter reply.
        """
        self._budget.check()
        left = self._budget.usd_left_for(request.role)
        ample = min(self._settings.max_reply_tokens, _AMPLE_REPLY_TOKENS)
        longest = ample if request.role == "tester" else self._settings.max_reply_tokens
        shortest = min(longest, _USEFUL_REPLY_TOKENS)
        prompt = self._history.prompt_ceiling(request)
        cache = self._history.cache_life(request, self._budget.clock())
        if self._worst_cost(prompt, ample, cache) > left:
            with suppress(RequestFailed):
                counted = self._endpoint.count_tokens(prompt_body(request, self._name, "off"))
                prompt = min(prompt, int(counted * _COUNT_MARGIN) + 1)
        if cache == "1h" and self._worst_cost(prompt, ample, cache) > left:
            cache = "5m"
        least, usual, most = (self._worst_cost(prompt, tokens, cache) for tokens in (shortest, ample, longest))
        hold = self._budget.hold(least, most, ample=usual, role=request.role)
        if hold.usd < most:
            longest = max(shortest, int((hold.usd - self._worst_cost(prompt, 0, cache)) / self._output_rate(prompt)))
        return _Grant(hold, prompt, longest, cache)

    def _worst_cost(self, prompt: int, reply: int, cache: CacheLife) -> float:
        prompt_rate = self._listing.rates(prompt).dearest_prompt(cache)
        return prompt * prompt_rate + reply * self._output_rate(prompt) + _ROUNDING_USD

    def _output_rate(self, prompt: int) -> float:
        return self._listing.rates(prompt).output

    def _receive(self, request: ModelRequest, grant: _Grant, arrival: StreamedReply) -> tuple[list[Block], str]:
        body = request_body(
            request, self._name, grant.cache, effort_for(self._settings, request.role), grant.max_tokens
        )
        try:
            with closing(self._endpoint.stream(body)) as events:
                for event in events:
                    if (text := arrival.add(event)) and self._on_text:
                        self._on_text(text)
        except RequestFailed as failure:
            if failure.cause == "too_long":
                return sendable([], CONTEXT_OVERFLOW), CONTEXT_OVERFLOW
            if arrival.stop_reason is None:  # Otherwise the reply is whole, and paid for.
                raise
        return arrival.finish()

    def _most_used(self, grant: _Grant, arrival: StreamedReply, error: BaseException, seconds: float) -> Usage:
        if isinstance(error, RequestFailed) and not error.billable:
            return Usage()
        unreported = Usage(**{"input" if grant.cache == "off" else "cache_write": grant.prompt_tokens})
        output = min(grant.max_tokens, arrival.received_bytes + int((seconds + 1) * _TOKENS_PER_SECOND))
        return (arrival.usage if arrival.usage.prompt else unreported).model_copy(update={"output": output})

    def _settle(self, grant: _Grant, usage: Usage, *, answered: bool) -> float:
        cost = self._listing.rates(usage.prompt).cost(usage, grant.cache)
        self._budget.settle(grant.hold, cost, usage, answered=answered)
        return cost


def model_called(request: ModelRequest, reply: Reply, seconds: float) -> ModelCalled:
    """Make the journal's record of one turn, with only what is new in the conversation."""
    first = request.turn == 0
    return ModelCalled(
        role=request.role,
        conversation=request.conversation,
        turn=request.turn,
        model=reply.model,
        system=request.system if first else "",
        tools=[tool.name for tool in request.tools] if first else [],
        sent=request.messages[-1]["content"],
        reply=reply.content,
        stop_reason=reply.stop_reason,
        usage=reply.usage,
        cost_usd=reply.cost_usd,
        seconds=seconds,
    )
