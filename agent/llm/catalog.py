"""What is known about a model by its name: its prices, its context window and whether it thinks."""

import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any

from agent.config.models import ModelKeys, ModelPrice, plain_name
from agent.domain.usage import Usage
from agent.llm.model import CacheLife

_UNKNOWN_WINDOW = 200_000
# Models that genai-prices does not list yet. Its own entry wins once it has one.
_RECENT = {
    "claude-sonnet-5-6": ModelPrice.model_construct(input=2, output=10, cache_read=0.1, context_window=1_000_000),
    "claude-opus-5-6": ModelPrice.model_construct(input=4, output=20, cache_read=0.2, context_window=1_000_000),
}


@dataclass(frozen=True)
class Rates:
    """Dollars for one token."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    cache_write_1h: float

    def written(self, life: CacheLife) -> float:
        return self.cache_write_1h if life == "1h" else self.cache_write

    def dearest_prompt(self, life: CacheLife) -> float:
        return self.input if life == "off" else max(self.input, self.cache_read, self.written(life))

    def cost(self, usage: Usage, life: CacheLife) -> float:
        cached = usage.cache_read * self.cache_read + usage.cache_write * self.written(life)
        return usage.input * self.input + usage.output * self.output + cached


@dataclass(frozen=True)
class Listing:
    # The rates for prompts of more than so many tokens, in rising order, from zero.
    tiers: Sequence[tuple[int, Rates]]
    context_window: int
    priced: bool = True

    def rates(self, prompt_tokens: int) -> Rates:
        return next(rates for start, rates in reversed(self.tiers) if prompt_tokens > start or start == 0)


def listing(settings: ModelKeys, model: str) -> Listing:
    name = plain_name(model)
    known = _known().get(name)
    window = known.context_window if known else _UNKNOWN_WINDOW
    if stated := settings.prices.get(model) or settings.prices.get(name):
        return Listing([(0, _rates(stated))], stated.context_window or window)
    if known:
        return known
    every = [astuple(rates) for entry in _known().values() for _, rates in entry.tiers]
    return Listing([(0, Rates(*map(max, zip(*every, strict=True))))], window, priced=False)


def thinks_adaptively(model: str) -> bool:
    """Tell whether the model takes `thinking` and `effort`: Claude does from 4.6 on, and others refuse them."""
    version = re.fullmatch(r"claude-[a-z]+-(\d+)(?:-(\d+))?.*", plain_name(model))
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (4, 6)


@cache
def _known() -> dict[str, Listing]:
    from genai_prices.data import providers  # Slow to import, and only runs with a model need it.

    known = {name: Listing([(0, _rates(p))], p.context_window or _UNKNOWN_WINDOW) for name, p in _RECENT.items()}
    for model in next(provider for provider in providers if provider.id == "anthropic").models:
        tiers = _tiers(model.get_prices(datetime.now(UTC)))
        known[plain_name(model.id)] = Listing(tiers, model.context_window or _UNKNOWN_WINDOW)
    return known


def _tiers(published: Any) -> list[tuple[int, Rates]]:
    kinds = ("input", "output", "cache_read", "cache_write", "cache_write_1h")
    prices = {kind: price for kind in kinds if (price := getattr(published, f"{kind}_mtok", None)) is not None}
    starts = sorted({0, *(tier.start for price in prices.values() for tier in getattr(price, "tiers", ()))})
    return [
        (start, _rates(ModelPrice.model_validate({kind: _above(price, start) for kind, price in prices.items()})))
        for start in starts
    ]


def _above(price: Any, start: int) -> float:
    reached = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= start]
    return float(reached[-1] if reached else getattr(price, "base", price))


def _rates(price: ModelPrice) -> Rates:
    def or_times_input(stated: float | None, factor: float) -> float:
        return (price.input * factor if stated is None else stated) / 1e6

    return Rates(
        input=price.input / 1e6,
        output=price.output / 1e6,
        cache_read=or_times_input(price.cache_read, 0.1),
        cache_write=or_times_input(price.cache_write, 1.25),
        cache_write_1h=or_times_input(price.cache_write_1h, 2),
    )
