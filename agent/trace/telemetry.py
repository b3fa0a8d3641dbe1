"""Sends a run to an OpenTelemetry collector as it goes: a span for the run, each stage, and each event in it."""

import json
import logging
from collections.abc import Mapping, Sequence

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExportResult
from opentelemetry.trace import Span, StatusCode, set_span_in_context
from opentelemetry.util.re import parse_env_headers

from agent import __version__
from agent.journal.events import Entry, Event, ModelCalled, ModelFailed, RunEnded, RunStarted, StageStarted, ToolCalled

TIMEOUT_SECONDS = 3
EVENT_CHARACTERS = 64_000
# Small batches stay under the size that collectors accept.
BATCH_SPANS = 32
QUEUED_SPANS = 100_000


class _Exporter(OTLPSpanExporter):
    failed = False
    closing = False

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        # A collector that is down must not hold up the end of a run, batch after batch.
        result = SpanExportResult.FAILURE
        try:
            if not (self.failed and self.closing):
                result = super().export(spans)
        finally:
            self.failed |= result is SpanExportResult.FAILURE
        return result


class Telemetry:
    """A listener of the journal, so it sees only what has been redacted."""

    def __init__(self, endpoint: str, environ: Mapping[str, str], *, content: bool) -> None:
        logging.getLogger("opentelemetry").setLevel(logging.CRITICAL)
        headers = dict(parse_env_headers(environ.get("OTEL_EXPORTER_OTLP_HEADERS", ""), liberal=True))
        url = endpoint.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"
        self._exporter = _Exporter(url, headers=headers, timeout=TIMEOUT_SECONDS)
        facts = {"vcs.repository.name": "GITHUB_REPOSITORY", "cicd.pipeline.run.id": "GITHUB_RUN_ID"}
        known = {name: environ[variable] for name, variable in facts.items() if variable in environ}
        resource = Resource({"service.name": "darner", "service.version": __version__} | known)
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        self._provider.add_span_processor(
            BatchSpanProcessor(self._exporter, max_queue_size=QUEUED_SPANS, max_export_batch_size=BATCH_SPANS)
        )
        self._tracer = self._provider.get_tracer("darner")
        self._content = content
        # The run, then its current stage.
        self._open: list[Span] = []
        self._now = 0

    def __call__(self, entry: Entry) -> None:
        event, self._now = entry.event, int(entry.at * 1e9)
        if isinstance(event, RunStarted):
            self._end_down_to(0)
            self._open.append(self._start("darner run", event, {"darner.task": event.task.key}))
        elif isinstance(event, StageStarted):
            self._end_down_to(1)
            self._open.append(self._start(event.stage, event, {}))
        else:
            name, attributes = _describe(event)
            span = self._start(name, event, attributes, getattr(event, "seconds", 0))
            if isinstance(event, ModelFailed) or (isinstance(event, ToolCalled) and event.failed):
                span.set_status(StatusCode.ERROR)
            span.end(self._now)
        if isinstance(event, RunEnded) and self._open:
            self._open[0].set_attribute("darner.outcome", event.outcome.value)
            self._end_down_to(0)

    def close(self) -> bool:
        """Flush the spans, and tell whether the collector took them all."""
        self._end_down_to(0)
        self._exporter.closing = True
        self._provider.shutdown()
        return not self._exporter.failed

    def _start(self, name: str, event: Event, attributes: Mapping[str, str | int | float], seconds: float = 0) -> Span:
        parent = set_span_in_context(self._open[-1]) if self._open else None
        span = self._tracer.start_span(name, parent, attributes=attributes, start_time=self._now - int(seconds * 1e9))
        if self._content:
            span.set_attribute("darner.event", json.dumps(event.model_dump())[:EVENT_CHARACTERS])
        return span

    def _end_down_to(self, depth: int) -> None:
        while len(self._open) > depth:
            self._open.pop().end(self._now)


def _describe(event: Event) -> tuple[str, dict[str, str | int | float]]:
    """Name an event's span and attributes, by OpenTelemetry's conventions for generative AI where it has one."""
    if isinstance(event, ModelCalled | ModelFailed):
        return f"chat {event.model}", {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": event.model,
            "gen_ai.usage.input_tokens": event.usage.prompt,
            "gen_ai.usage.output_tokens": event.usage.output,
            "darner.role": event.role,
            "darner.cost_usd": event.cost_usd,
        }
    if isinstance(event, ToolCalled):
        facts = {"gen_ai.tool.name": event.tool, "darner.decision": event.decision}
        return f"execute_tool {event.tool}", {"gen_ai.operation.name": "execute_tool", **facts}
    return event.type, {}
