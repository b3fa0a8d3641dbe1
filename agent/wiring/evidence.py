"""What a run leaves besides its result: the trace page, and spans if the settings name a collector."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from agent.config.trace import TraceKeys
from agent.journal.events import Notice
from agent.journal.folder import ResultFolder
from agent.journal.log import Journal
from agent.safety.redaction import Redactor


@contextmanager
def leaving_evidence(
    folder: ResultFolder, journal: Journal, settings: TraceKeys, environ: Mapping[str, str], redactor: Redactor
) -> Iterator[None]:
    """The imports are late, so that the first request does not wait for them."""
    telemetry = None
    if settings.otlp_endpoint:
        from agent.trace.telemetry import Telemetry

        telemetry = Telemetry(settings.otlp_endpoint, environ, content=settings.otlp_content)
        journal.subscribe(telemetry)
    yield
    from agent.trace.page import write_trace

    write_trace(folder, redactor)
    if telemetry and not telemetry.close():
        text = "The OpenTelemetry collector did not take all of this run. `darner trace --otlp` sends it again."
        journal.append(Notice(topic="telemetry", text=text, warning=True))
