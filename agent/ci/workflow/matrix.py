"""The legs of a job's matrix."""

import itertools
import math
from typing import Any

from agent.ci.workflow.expressions import NO_CONTEXTS, Contexts, Partial, Unresolved, as_text, value_of
from agent.ci.workflow.read import WorkflowJob

Leg = dict[str, Any]

# GitHub allows 256 legs, after `exclude`.
_MOST_COMBINATIONS = 10_000


def legs(job: WorkflowJob, contexts: Contexts = NO_CONTEXTS) -> list[Leg]:
    """One empty leg for a job without a matrix. A matrix that is computed as CI runs gives one, of unknown values."""
    try:
        matrix = value_of(job.matrix or {}, contexts)
    except Unresolved:
        return [Partial()]
    if not isinstance(matrix, dict):
        return [Partial()]
    axes = {key: _listed(values) for key, values in matrix.items() if key not in ("include", "exclude")}
    if math.prod(map(len, axes.values())) > _MOST_COMBINATIONS:
        return [Partial()]
    combinations = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    kept = [leg for leg in combinations if leg and not any(_fits(rule, leg) for rule in _rules(matrix, "exclude"))]
    added = []
    for rule in _rules(matrix, "include"):
        # It extends each leg whose own values it leaves alone, and is a new leg if there is none.
        extended = [leg for leg in kept if _fits({key: rule[key] for key in rule if key in axes}, leg)]
        for leg in extended:
            leg.update({key: value for key, value in rule.items() if key not in axes})
        if not extended:
            added.append(rule)
    return [*kept, *added] or [{}]


def leg_values(value: Any) -> list[str]:
    """A leg's values, as they stand in brackets after the name of its job."""
    if isinstance(value, dict | list):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in leg_values(item)]
    return [text] if (text := as_text(value)) else []


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _rules(matrix: dict[str, Any], key: str) -> list[Leg]:
    return [rule for rule in _listed(matrix.get(key)) if isinstance(rule, dict) and rule]


def _fits(rule: Any, value: Any) -> bool:
    if isinstance(rule, dict):
        return isinstance(value, dict) and all(key in value and _fits(rule[key], value[key]) for key in rule)
    return as_text(rule) == as_text(value)
