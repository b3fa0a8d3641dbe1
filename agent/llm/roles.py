"""Which models serve a role, and how hard they think."""

from typing import get_args

from agent.config.models import Effort, ModelKeys, plain_name
from agent.llm.catalog import listing
from agent.llm.model import Role


def models_for(settings: ModelKeys, role: Role) -> list[str]:
    """List the role's own model, then its fallbacks. No model can both write and review the code."""
    if role == "reviewer":
        coders = {plain_name(name) for name in (*models_for(settings, "coder"), *models_for(settings, "escalation"))}
        others = [name for name in settings.reviewer_fallback_models if plain_name(name) not in coders]
        return list(dict.fromkeys([settings.reviewer_model, *others]))
    own = {
        "planner": settings.planner_model,
        "helper": settings.helper_model,
        "escalation": settings.escalation_model,
    }.get(role)
    others = [name for name in settings.fallback_models if plain_name(name) != plain_name(settings.reviewer_model)]
    return list(dict.fromkeys([own or settings.coder_model, *others]))


def effort_for(settings: ModelKeys, role: Role) -> Effort:
    if role == "escalation":
        return max(settings.effort, settings.escalation_effort, key=get_args(Effort).index)
    return "low" if role == "helper" else settings.effort


def context_window(settings: ModelKeys, role: Role) -> int:
    """Return the smallest context window among the role's models."""
    return min(listing(settings, name).context_window for name in models_for(settings, role))
