"""An SDK client for each provider. Every credential is passed in, so the SDK never looks for its own."""

from functools import partial
from typing import Any

import anthropic
import httpx2
from anthropic.lib.credentials import WorkloadIdentityCredentials

from agent.errors import BadSettings
from agent.llm.access import FEDERATION, WORKSPACE, Access

Client = anthropic.Anthropic | anthropic.AnthropicBedrock | anthropic.AnthropicVertex

_CONNECT_SECONDS = 5
_OIDC_AUDIENCE = "https://api.anthropic.com"


def make_client(access: Access, silence_seconds: float) -> Client:
    timeout = httpx2.Timeout(silence_seconds, connect=_CONNECT_SECONDS)
    # Retries are Darner's own, because each has to be paid for from the budget.
    common: dict[str, Any] = {
        "base_url": access.base_url,
        "timeout": timeout,
        "max_retries": 0,
        "open_telemetry": False,
    }
    try:
        return _client(access, common)
    except (anthropic.AnthropicError, httpx2.InvalidURL, ValueError) as error:
        raise BadSettings(f"The provider {access.provider} cannot be set up: {error}") from error


def _client(access: Access, common: dict[str, Any]) -> Client:
    variables = access.variables
    match access.provider, access.key_variable:
        case "bedrock", "AWS_ACCESS_KEY_ID":
            return anthropic.AnthropicBedrock(
                aws_access_key=access.key,
                aws_secret_key=variables["AWS_SECRET_ACCESS_KEY"],
                aws_session_token=variables.get("AWS_SESSION_TOKEN"),
                aws_region=variables["AWS_REGION"],
                **common,
            )
        case "bedrock", _:
            return anthropic.AnthropicBedrock(api_key=access.key, aws_region=variables["AWS_REGION"], **common)
        case "vertex", _:
            project, region = variables["ANTHROPIC_VERTEX_PROJECT_ID"], variables["CLOUD_ML_REGION"]
            return anthropic.AnthropicVertex(access_token=access.key, project_id=project, region=region, **common)
        case "foundry", "ANTHROPIC_FOUNDRY_AUTH_TOKEN":
            return anthropic.AnthropicFoundry(azure_ad_token_provider=lambda: access.key, **common)
        case "foundry", _:
            return anthropic.AnthropicFoundry(api_key=access.key, **common)
        case _, key_variable if key_variable == FEDERATION:
            return anthropic.Anthropic(credentials=_federated(access), **common)
        case _:
            # A key that is not tied to one workspace is refused without this.
            headers = {"anthropic-workspace-id": variables[WORKSPACE]} if WORKSPACE in variables else {}
            return anthropic.Anthropic(api_key=access.key, default_headers=headers, **common)


def _federated(access: Access) -> WorkloadIdentityCredentials:
    return WorkloadIdentityCredentials(
        identity_token_provider=partial(_identity_token, access),
        federation_rule_id=access.key,
        organization_id=access.variables["ANTHROPIC_ORGANIZATION_ID"],
        service_account_id=access.variables.get("ANTHROPIC_SERVICE_ACCOUNT_ID"),
        workspace_id=access.variables.get(WORKSPACE),
    )


def _identity_token(access: Access) -> str:
    """Fetch an OIDC token from the runner. Each exchange needs a new one, since they expire within minutes."""
    variables = access.variables
    audience = variables.get("ANTHROPIC_OIDC_AUDIENCE", _OIDC_AUDIENCE)
    url = httpx2.URL(variables["ACTIONS_ID_TOKEN_REQUEST_URL"]).copy_set_param("audience", audience)
    headers = {"Authorization": f"Bearer {variables['ACTIONS_ID_TOKEN_REQUEST_TOKEN']}"}
    try:
        return str(httpx2.get(url, headers=headers, timeout=_CONNECT_SECONDS).raise_for_status().json()["value"])
    except (httpx2.HTTPError, ValueError, KeyError) as error:
        raise anthropic.RetryableError(f"the runner gave no OIDC token ({type(error).__name__})") from error
