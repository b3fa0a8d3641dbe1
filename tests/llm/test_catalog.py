from dataclasses import astuple

import pytest
from pydantic import ValidationError

from agent.config.models import ModelKeys, plain_name
from agent.llm.catalog import listing
from agent.llm.roles import context_window, effort_for, models_for


def per_million(model, prompt=0, **keys):
    return pytest.approx([rate * 1e6 for rate in astuple(listing(ModelKeys(**keys), model).rates(prompt))])


@pytest.mark.parametrize(
    "name",
    ["claude-haiku-4-5-20251001", "us.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-haiku-4-5@20251001"],
)
def test_a_providers_name_finds_the_model(name):
    assert plain_name(name) == "claude-haiku-4-5"
    assert per_million(name) == [1, 5, 0.1, 1.25, 2]


def test_a_long_prompt_has_the_dearer_tier():
    assert per_million("claude-haiku-5-5", 100_000) == [0.1, 0.5, 0.01, 0.125, 0.2]
    assert per_million("claude-haiku-5-5", 100_001) == [0.5, 2.5, 0.05, 0.625, 1]


@pytest.mark.parametrize("name", ["claude-sonnet-5-99", "my-deployment"])
def test_an_unknown_model_is_as_dear_as_the_dearest(name):
    assert per_million(name) == [15, 75, 1.5, 18.75, 30]


def test_a_stated_price_wins_and_may_be_zero():
    prices = {"claude-opus-5-5": {"input": 10, "output": 1, "cache_read": 0}}
    assert per_million("anthropic.claude-opus-5-5", prices=prices) == [10, 1, 0, 12.5, 20]


def test_a_roles_window_is_the_smallest_among_its_models():
    assert context_window(ModelKeys(), "coder") == 1_000_000
    assert context_window(ModelKeys(fallback_models=["claude-haiku-4-5"]), "coder") == 200_000
    local = {"local": {"input": 0, "output": 0, "context_window": 8192}}
    assert context_window(ModelKeys(helper_model="local", prices=local), "helper") == 8192


@pytest.mark.parametrize("key", ["coder_model", "escalation_model"])
def test_a_model_may_not_review_its_own_work_under_any_name(key):
    with pytest.raises(ValidationError, match=f"`reviewer_model` and `{key}`"):
        ModelKeys(**{key: "eu.anthropic.claude-opus-5-5"})


def test_the_reviewers_model_is_never_the_coders_fallback():
    assert models_for(ModelKeys(coder_model="a", fallback_models=["claude-opus-5-5", "a", "b"]), "coder") == ["a", "b"]


def test_escalating_never_lowers_the_effort():
    assert effort_for(ModelKeys(effort="max"), "escalation") == "max"
