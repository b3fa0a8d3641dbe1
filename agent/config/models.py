"""Settings for models, providers, prices and limits."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from agent.config.section import Section

Effort = Literal["low", "medium", "high", "xhigh", "max"]
ModelName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


def plain_name(model: str) -> str:
    """Strip a provider's prefix, date and version: `us.anthropic.claude-x-v1:0` becomes `claude-x`."""
    found = re.search(r"claude-[a-z0-9.-]+", model.lower())
    if not found:
        return model
    return re.sub(r"(-\d{8})?(-v\d+)?(-latest|-0)?$", "", found[0].replace(".", "-"), count=1)


class ModelPrice(Section):
    input: Dollars
    """Dollars for a million input tokens."""

    output: Dollars
    """Dollars for a million output tokens."""

    cache_read: Dollars | None = None
    """Dollars for a million tokens read from the cache. By default a tenth of `input`."""

    cache_write: Dollars | None = None
    """Dollars for a million tokens cached for five minutes. By default 1.25 times `input`."""

    cache_write_1h: Dollars | None = None
    """Dollars for a million tokens cached for an hour. By default twice `input`."""

    context_window: int | None = Field(default=None, gt=0)
    """How many tokens the model can see. By default its published window, or 200,000 for an unknown model."""


class ModelKeys(Section):
    max_cost_usd: float = Field(default=2.0, gt=0, allow_inf_nan=False)
    """The most that one run may spend, across all roles, retries and workers."""

    max_turns: int = Field(default=200, gt=0)
    """The most model replies in one run, across all workers and all roles but the tester. It is there to stop a
    runaway: `max_cost_usd` is the limit that matters."""

    max_minutes: float = Field(default=30, gt=0, allow_inf_nan=False)
    """The longest that one run may take."""

    provider: Literal["anthropic", "bedrock", "vertex", "foundry"] = "anthropic"
    """Who serves the models. `anthropic` also covers any compatible server at `ANTHROPIC_BASE_URL`."""

    coder_model: ModelName = "claude-sonnet-5-6"
    """The model that writes the change, named as the provider names it."""

    planner_model: ModelName | None = None
    """The model that explores and plans. By default the coder's."""

    reviewer_model: ModelName = "claude-opus-5-5"
    """The model that reviews the change. It must differ from `coder_model` and `escalation_model`."""

    helper_model: ModelName = "claude-haiku-5-5"
    """A cheap model for screening and summaries. It runs at low effort."""

    escalation_model: ModelName | None = None
    """The model that takes over when the coder is stuck or has been sent back twice. By default the coder's, at
    `escalation_effort`."""

    fallback_models: list[ModelName] = Field(default=["claude-sonnet-5-5"])
    """Models to try in order when a role's own refuses or keeps failing. The reviewer has its own list."""

    reviewer_fallback_models: list[ModelName] = Field(default=["claude-opus-4-8"])
    """Models to try in order when the reviewer's refuses or keeps failing. Any that may have written the code is
    left out."""

    effort: Effort = "high"
    """How hard the planner, the coder and the reviewer think."""

    escalation_effort: Effort = "xhigh"
    """How hard the escalation model thinks. It is never less than `effort`."""

    max_reply_tokens: int = Field(default=64_000, gt=0)
    """The longest reply, thinking included. Darner asks for less when the money left would not cover this."""

    prompt_cache: Literal["auto", "5m", "1h", "off"] = "auto"
    """How long prompts stay cached. `auto` starts at five minutes, and moves to an hour once a pause outlasts that."""

    prices: dict[str, ModelPrice] = Field(default={})
    """Prices by model name, in place of the built-in ones. A model with no price counts as the dearest known."""

    model_retries: int = Field(default=5, ge=0, le=20)
    """How often a failed request is repeated before the next fallback model is tried."""

    model_backoff_seconds: float = Field(default=1, ge=0, allow_inf_nan=False)
    """The first wait before a failed request is repeated. It doubles each time, up to a minute."""

    model_timeout_seconds: float = Field(default=180, gt=0, allow_inf_nan=False)
    """How long the model's service may stay silent before the request counts as failed."""

    @model_validator(mode="after")
    def _reviewer_is_independent(self) -> Self:
        for key, model in (("coder_model", self.coder_model), ("escalation_model", self.escalation_model)):
            if model and plain_name(model) == plain_name(self.reviewer_model):
                raise ValueError(
                    f"`reviewer_model` and `{key}` are both {model}, and a model may not review its own work. "
                    "Set `reviewer_model` to another one."
                )
        return self
