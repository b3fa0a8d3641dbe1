"""Which models serve a role, and how hard they think."""

from typing import get_args

from agent.config.models import Effort, ModelKeys, plain_name
from agent.llm.catalog import listing
from agent.llm.model import Role

# What a provider puts in front of the name of a default model.
_PREFIXES = {"bedrock": "global.anthropic."}


def models_for(settings: ModelKeys, role: Role) -> list[str]:
    """List the role's own model, then its fallbacks. No model can both write and review the code."""
    if role in ("reviewer", "tester"):
        coders = {plain_name(name) for name in (*models_for(settings, "coder"), *models_for(settings, "escalation"))}
        others = [name for name in _named(settings, "reviewer_fallback_models") if plain_name(name) not in coders]
        return list(dict.fromkeys([*_named(settings, "reviewer_model"), *others]))
    own = _named(settings, f"{role}_model") or _named(settings, "coder_model")
    others = [
        name for name in _named(settings, "fallback_models") if plain_name(name) != plain_name(settings.reviewer_model)
    ]
    return list(dict.fromkeys([*own, *others]))


def _named(settings: ModelKeys, key: str) -> list[str]:
    """List the models of one setting, as the provider names them."""
    value = getattr(settings, key) or []
    prefix = "" if key in settings.model_fields_set else _PREFIXES.get(settings.provider, "")
    return [prefix + name for name in ([value] if isinstance(value, str) else value)]


def effort_for(settings: ModelKeys, role: Role) -> Effort:
    if role == "escalation":
        return max(settings.effort, settings.escalation_effort, key=get_args(Effort).index)
    return "low" if role == "helper" else settings.effort


def context_window(settings: ModelKeys, role: Role) -> int:
    """Return the smallest context window among the role's models."""
    return min(listing(settings, name).context_window for name in models_for(settings, role))
