"""Settings for telemetry."""

from pydantic import Field

from agent.config.section import Section


class TraceKeys(Section):
    otlp_endpoint: str | None = Field(default=None, pattern=r"^https?://\S+$")
    """An OpenTelemetry collector that gets each run as it goes, over OTLP/HTTP. Its credentials go in the variable
    `OTEL_EXPORTER_OTLP_HEADERS`."""

    otlp_content: bool = True
    """Whether spans hold prompts, replies, arguments and results, redacted. Without, they hold names and figures."""
