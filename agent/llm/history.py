"""What earlier turns tell about the next one: how large its prompt can be, and how long to cache it."""

import json
from dataclasses import asdict

from agent.config.models import ModelKeys
from agent.domain.usage import Usage
from agent.llm.model import CacheLife, ModelRequest

# For what the service wraps around a prompt, such as its instructions on using tools.
_FRAMING_TOKENS = 1000
# The service scales an image down until it takes no more than this.
_IMAGE_TOKENS = 5000
_CACHE_SECONDS = 300


class PromptHistory:
    """Of one model's conversations. Each conversation is used by one thread at a time."""

    def __init__(self, settings: ModelKeys) -> None:
        self._setting = settings.prompt_cache
        self._pauses_are_long = False
        self._last: dict[str, tuple[ModelRequest, Usage, float]] = {}

    def remember(self, request: ModelRequest, usage: Usage, started: float) -> None:
        self._last[request.conversation] = (request, usage, started)

    def prompt_ceiling(self, request: ModelRequest) -> int:
        """Return an upper bound on the prompt's tokens: last turn's count, and one for each new byte."""
        if last := self._last.get(request.conversation):
            before, usage, _ = last
            length = len(before.messages)
            if (request.system, request.tools, request.messages[:length]) == (
                before.system,
                before.tools,
                before.messages,
            ):
                # The last reply counts twice: its thinking can be longer than the summary that was sent back.
                return usage.prompt + usage.output + _size(request.messages[length:]) + _FRAMING_TOKENS
        text = _size([request.system, [asdict(tool) for tool in request.tools], request.messages])
        return text + _IMAGE_TOKENS * len(request.images) + _FRAMING_TOKENS

    def cache_life(self, request: ModelRequest, now: float) -> CacheLife:
        """Choose how long to cache the prompt.

        An hour's cache costs more to write, and pays only where tests outlast five minutes. Those tend to recur.
        """
        if self._setting != "auto":
            return self._setting
        if (last := self._last.get(request.conversation)) and now - last[2] > _CACHE_SECONDS * 0.9:
            self._pauses_are_long = True
        return "1h" if self._pauses_are_long else "5m"


def _size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
