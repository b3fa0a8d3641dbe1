"""The Endpoint that talks to a real service."""

import queue
import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress

import anthropic

from agent.llm.access import Access
from agent.llm.budget import POLL_SECONDS, Budget
from agent.llm.clients import make_client
from agent.llm.endpoint import Json, RequestFailed
from agent.llm.failures import classify
from agent.safety.redaction import Redactor

_COUNT_SECONDS = 10


class SdkEndpoint:
    """Posts plain bodies and reads plain events, so that a block goes back exactly as it came, unknown fields too."""

    def __init__(self, access: Access, silence_seconds: float, budget: Budget, redactor: Redactor) -> None:
        self._access, self._budget, self._redactor = access, budget, redactor
        self._client = make_client(access, silence_seconds)

    def stream(self, body: Json) -> Generator[Json, None, None]:
        opened: list[anthropic.Stream[Json]] = []

        def events() -> Generator[Json, None, None]:
            stream = self._client.post(
                "/v1/messages", body=body, cast_to=object, stream=True, stream_cls=anthropic.Stream[Json]
            )
            opened.append(stream)
            with stream:
                yield from stream

        try:
            yield from self._in_time(events)
        finally:
            # Hanging up is what stops the model, and the bill.
            for stream in opened:
                stream.close()

    def count_tokens(self, body: Json) -> int:
        def ask() -> Iterable[Json]:
            path = "/v1/messages/count_tokens"
            return [self._client.post(path, body=body, cast_to=Json, options={"timeout": _COUNT_SECONDS})]

        with closing(self._in_time(ask)) as answers:
            match next(answers):
                case {"input_tokens": int(count)} if count > 0:
                    return count
        raise RequestFailed("the service does not count tokens", "rejected")

    def _in_time(self, produce: Callable[[], Iterable[Json]]) -> Generator[Json, None, None]:
        """Yield events until the deadline, from another thread: a socket's time-out restarts with every ping."""
        arrived: queue.SimpleQueue[Json | Exception | None] = queue.SimpleQueue()
        abandoned = threading.Event()

        def read() -> None:
            try:
                for item in produce():
                    if abandoned.is_set():
                        return
                    arrived.put(item)
                arrived.put(None)
            except Exception as error:
                arrived.put(error)

        threading.Thread(target=read, name="model-stream", daemon=True).start()
        try:
            while True:
                self._budget.check_time()
                with suppress(queue.Empty):
                    item = arrived.get(timeout=POLL_SECONDS)
                    if item is None:
                        return
                    if isinstance(item, Exception):
                        raise self._failure(item) from None
                    yield item
        finally:
            abandoned.set()

    def _failure(self, error: Exception) -> RequestFailed:
        failure = classify(error, self._access)
        failure.args = (self._redactor.text(str(failure)),)  # A gateway may quote the key that it refuses.
        return failure
