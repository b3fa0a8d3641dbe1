"""A model that is built only when it is first asked."""

from collections.abc import Callable
from functools import cache

from agent.llm.model import Model, Reply, Request


class Deferred:
    """Connects at the first request, so that work which needs no model needs no key."""

    def __init__(self, connect: Callable[[], Model]) -> None:
        self._connected = cache(connect)

    def complete(self, request: Request) -> Reply:
        return self._connected().complete(request)
