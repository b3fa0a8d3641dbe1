"""Sends a run to an OpenTelemetry collector while it runs: a span for the run, each stage, and each event in it."""

import json
import logging
from collections.abc import Mapping, Sequence

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExportResult
from opentelemetry.trace import Span, SpanKind, StatusCode, set_span_in_context
from opentelemetry.util.re import parse_env_headers
from opentelemetry.util.types import AttributeValue

from agent import __version__
from agent.domain.result import Outcome
from agent.journal.events import Entry, Event, ModelCalled, ModelFailed, RunEnded, RunStarted, StageStarted, ToolCalled

TIMEOUT_SECONDS = 3
EVENT_CHARACTERS = 64_000
# Small batches stay under the size that collectors accept.
BATCH_SPANS = 32
QUEUED_SPANS = 100_000
_PROVIDERS = {"bedrock": "aws.bedrock", "vertex": "gcp.vertex_ai", "foundry": "azure.ai.inference"}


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

    def __init__(
        self, endpoint: str, environ: Mapping[str, str], *, content: bool, provider: str = "anthropic"
    ) -> None:
        logging.getLogger("opentelemetry").setLevel(logging.CRITICAL)
        given = environ.get("OTEL_EXPORTER_OTLP_TRACES_HEADERS") or environ.get("OTEL_EXPORTER_OTLP_HEADERS", "")
        headers = dict(parse_env_headers(given, liberal=True))
        url = endpoint.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"
        self._exporter = _Exporter(url, headers=headers, timeout=TIMEOUT_SECONDS)
        self._provider = TracerProvider(resource=_resource(environ), shutdown_on_exit=False)
        self._provider.add_span_processor(
            BatchSpanProcessor(self._exporter, max_queue_size=QUEUED_SPANS, max_export_batch_size=BATCH_SPANS)
        )
        self._tracer = self._provider.get_tracer("darner")
        self._content = content
        self._model_provider = provider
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
            name, attributes = _describe(event, self._model_provider)
            span = self._start(name, event, attributes, getattr(event, "seconds", 0))
            if "error.type" in attributes:
                span.set_status(StatusCode.ERROR)
            span.end(self._now)
        if isinstance(event, RunEnded) and self._open:
            self._open[0].set_attribute("darner.outcome", event.outcome.value)
            if event.outcome is Outcome.FAILED:
                self._open[0].set_status(StatusCode.ERROR)
            self._end_down_to(0)

    def close(self) -> bool:
        """Flush the spans, and tell whether the collector took them all."""
        self._end_down_to(0)
        self._exporter.closing = True
        self._provider.shutdown()
        return not self._exporter.failed

    def _start(self, name: str, event: Event, attributes: Mapping[str, AttributeValue], seconds: float = 0) -> Span:
        parent = set_span_in_context(self._open[-1]) if self._open else None
        kind = SpanKind.CLIENT if "gen_ai.provider.name" in attributes else SpanKind.INTERNAL
        span = self._tracer.start_span(name, parent, kind, attributes, start_time=self._now - int(seconds * 1e9))
        if self._content:
            span.set_attribute("darner.event", json.dumps(event.model_dump())[:EVENT_CHARACTERS])
        return span

    def _end_down_to(self, depth: int) -> None:
        while len(self._open) > depth:
            self._open.pop().end(self._now)


def _describe(event: Event, provider: str) -> tuple[str, dict[str, AttributeValue]]:
    """Name an event's span and attributes, by OpenTelemetry's conventions for generative AI where it has one."""
    if isinstance(event, ModelCalled | ModelFailed):
        outcome: dict[str, AttributeValue] = (
            {"gen_ai.conversation.id": event.conversation, "gen_ai.response.finish_reasons": [event.stop_reason]}
            if isinstance(event, ModelCalled)
            else {"error.type": "_OTHER"}
        )
        return f"chat {event.model}", {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": _PROVIDERS.get(provider, provider),
            "gen_ai.request.model": event.model,
            "gen_ai.usage.input_tokens": event.usage.prompt,
            "gen_ai.usage.cache_read.input_tokens": event.usage.cache_read,
            "gen_ai.usage.cache_write.input_tokens": event.usage.cache_write,
            "gen_ai.usage.output_tokens": event.usage.output,
            "darner.role": event.role,
            "darner.cost_usd": event.cost_usd,
            **outcome,
        }
    if isinstance(event, ToolCalled):
        facts = {"gen_ai.tool.name": event.tool, "darner.decision": event.decision}
        facts |= {"error.type": "tool_error"} if event.failed else {}
        return f"execute_tool {event.tool}", {"gen_ai.operation.name": "execute_tool", **facts}
    return event.type, {}


def _resource(environ: Mapping[str, str]) -> Resource:
    """Describe the process. `OTEL_RESOURCE_ATTRIBUTES` adds to this."""
    owner, _, repository = environ.get("GITHUB_REPOSITORY", "").rpartition("/")
    facts = {
        "service.name": environ.get("OTEL_SERVICE_NAME") or "darner",
        "service.version": __version__,
        "vcs.owner.name": owner,
        "vcs.repository.name": repository,
        "cicd.pipeline.run.id": environ.get("GITHUB_RUN_ID"),
    }
    return Resource.create({name: value for name, value in facts.items() if value})
