"""Every provider, with dummy credentials and its address on loopback."""

import pytest

from agent.config.models import ModelKeys
from agent.errors import BadSettings, ServiceFailed
from agent.llm.access import find_access, has_credentials
from tests.support.conversation import Connected
from tests.support.messages import KEY, MessagesServer, cut, say

BEDROCK = {"ANTHROPIC_BEDROCK_BASE_URL": "{url}", "AWS_DEFAULT_REGION": "eu-west-1"}
VERTEX = {"ANTHROPIC_VERTEX_BASE_URL": "{url}/v1", "ANTHROPIC_VERTEX_PROJECT_ID": "p"}
FOUNDRY = {"ANTHROPIC_FOUNDRY_BASE_URL": "{url}/anthropic/"}
OIDC = {
    "ANTHROPIC_BASE_URL": "{url}",
    "ANTHROPIC_FEDERATION_RULE_ID": "fdrl_1",
    "ANTHROPIC_ORGANIZATION_ID": "org",
    "ACTIONS_ID_TOKEN_REQUEST_URL": "{url}/token?api-version=2",
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN": KEY,
}
INVOKE = "/model/global.anthropic.claude-sonnet-5-6/invoke-with-response-stream"
PREDICT = "/v1/projects/p/locations/global/publishers/anthropic/models/claude-sonnet-5-6:streamRawPredict"


@pytest.fixture(autouse=True)
def no_ambient_cloud(monkeypatch, tmp_path):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK", raising=False)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, str(tmp_path / "none"))


def at(server, variables):
    return {name: value.format(url=server.url) for name, value in variables.items()}


@pytest.mark.parametrize(
    ("provider", "variables", "path"),
    [
        ("anthropic", {"ANTHROPIC_BASE_URL": "{url}/v1/", "ANTHROPIC_API_KEY": f" {KEY}\n"}, "/v1/messages"),
        ("anthropic", {"ANTHROPIC_BASE_URL": "{url}/a", "ANTHROPIC_AUTH_TOKEN": KEY}, "/a/v1/messages"),
        ("anthropic", OIDC | {"ANTHROPIC_API_KEY": ""}, "/v1/messages"),
        ("bedrock", BEDROCK | {"AWS_BEARER_TOKEN_BEDROCK": KEY}, INVOKE),
        ("bedrock", BEDROCK | {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": "dummy"}, INVOKE),
        ("vertex", VERTEX | {"GOOGLE_OAUTH_ACCESS_TOKEN": KEY}, PREDICT),
        ("foundry", FOUNDRY | {"ANTHROPIC_FOUNDRY_API_KEY": KEY}, "/anthropic/v1/messages"),
        ("foundry", FOUNDRY | {"ANTHROPIC_FOUNDRY_AUTH_TOKEN": KEY}, "/anthropic/v1/messages"),
    ],
)
def test_a_provider_is_reached_with_the_given_credentials_alone(provider, variables, path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "ambient")
    with MessagesServer([cut(), say("Hello.")]) as server:
        # So little money that the prompt is counted first, where the provider can.
        run = Connected(at(server, variables), provider=provider, max_cost_usd=0.3)
        assert run.talk().send().text == "Hello."
    sent_to, headers = server.envelopes[-1]
    assert sent_to == path
    assert "ambient" not in str(headers)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"ANTHROPIC_FEDERATION_RULE_ID": "other"}, BadSettings, "refused ANTHROPIC_FEDERATION_RULE_ID"),
        ({"ACTIONS_ID_TOKEN_REQUEST_TOKEN": "expired"}, ServiceFailed, "the runner gave no OIDC token"),
    ],
)
def test_a_failed_token_exchange_says_which_side_refused(change, error, message):
    with MessagesServer([]) as server:
        run = Connected(at(server, OIDC | change), model_retries=0)
        with pytest.raises(error, match=message):
            run.talk().send()
    assert run.budget.spent.cost_usd == 0


@pytest.mark.parametrize(
    ("provider", "environ", "message"),
    [
        ("anthropic", {"ANTHROPIC_API_KEY": " "}, "no model key. Set ANTHROPIC_API_KEY"),
        ("anthropic", {"ANTHROPIC_API_KEY": "a\nb"}, "holds a line break"),
        ("anthropic", {"ANTHROPIC_API_KEY": "k", "ANTHROPIC_BASE_URL": "localhost:80"}, "is not an address"),
        ("anthropic", {"ANTHROPIC_API_KEY": "k", "ANTHROPIC_BASE_URL": "http://localhost:x"}, "is not an address"),
        ("anthropic", OIDC | {"ACTIONS_ID_TOKEN_REQUEST_URL": ""}, "id-token: write"),
        ("bedrock", {"ANTHROPIC_API_KEY": "k"}, "AWS_BEARER_TOKEN_BEDROCK or AWS_ACCESS_KEY_ID"),
        ("bedrock", {"AWS_BEARER_TOKEN_BEDROCK": "k"}, "AWS_REGION is not"),
        ("vertex", {"GOOGLE_OAUTH_ACCESS_TOKEN": "k"}, "ANTHROPIC_VERTEX_PROJECT_ID is not"),
        ("foundry", {"ANTHROPIC_FOUNDRY_API_KEY": "k"}, "ANTHROPIC_FOUNDRY_RESOURCE"),
    ],
)
def test_what_is_missing_is_named(provider, environ, message):
    with pytest.raises(BadSettings, match=message):
        find_access(ModelKeys(provider=provider), environ)


def test_only_the_given_mapping_counts(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "ambient")
    assert not has_credentials(ModelKeys(), {})
    assert has_credentials(ModelKeys(), {"ANTHROPIC_API_KEY": "k"})
    assert "s3cr3t" not in repr(find_access(ModelKeys(), {"ANTHROPIC_API_KEY": "s3cr3t"}))
