"""Builds the model that the pipeline talks to."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor

from agent.config.models import ModelKeys
from agent.journal.log import Journal
from agent.llm.access import find_access, has_credentials
from agent.llm.budget import Budget
from agent.llm.endpoint import Endpoint
from agent.llm.fallback import Fallback
from agent.llm.metered import Metered
from agent.llm.model import Deferred, Model
from agent.llm.preflight import Preflight
from agent.llm.redacted import Redacted
from agent.llm.retry import Breaker, Retrying
from agent.safety.redaction import Redactor

__all__ = ["assemble", "connect", "has_credentials"]


def connect(
    settings: ModelKeys,
    environ: Mapping[str, str],
    budget: Budget,
    journal: Journal,
    *,
    redactor: Redactor,
    on_text: Callable[[str], None] | None = None,
) -> Model:
    """Build the model, without sending anything. `on_text` gets a reply's text as it arrives, unredacted."""
    access = find_access(settings, environ)

    def build() -> Model:
        from agent.llm.sdk import SdkEndpoint

        endpoint = SdkEndpoint(access, settings.model_timeout_seconds, budget, redactor)
        model = Redacted(assemble(endpoint, settings, budget, journal, on_text), redactor)
        return Preflight(model, endpoint, settings, journal)

    # The SDK takes seconds to import, which it can do while the sandbox starts and the first tests run.
    return Deferred(ThreadPoolExecutor(1, "sdk-import").submit(build).result)


def assemble(
    endpoint: Endpoint,
    settings: ModelKeys,
    budget: Budget,
    journal: Journal,
    on_text: Callable[[str], None] | None = None,
) -> Model:
    """Wrap the endpoint in meter, retries and fallback. The meter is innermost, so that it sees every attempt."""
    models: dict[str, Model] = {}
    lock = threading.Lock()

    def model_named(name: str) -> Model:
        with lock:
            if name not in models:
                metered = Metered(name, endpoint, settings, budget, journal, on_text)
                models[name] = Breaker(Retrying(metered, settings, budget), budget.clock)
            return models[name]

    return Fallback(model_named, settings, journal)
