"""Reads a provider's address and credentials from the environment, never from a profile, file or metadata service."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from agent.config.models import ModelKeys
from agent.errors import BadSettings


@dataclass(frozen=True)
class Access:
    provider: str
    base_url: str
    # The variables that messages name.
    url_variable: str
    key_variable: str
    # Stripped, and without the empty ones: that is how Actions passes a secret that is missing.
    variables: Mapping[str, str] = field(repr=False)

    @property
    def key(self) -> str:
        return self.variables[self.key_variable]

    @property
    def address(self) -> str:
        """Return the scheme and host, without any password or path."""
        url = urlsplit(self.base_url)
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}"


FEDERATION = "ANTHROPIC_FEDERATION_RULE_ID"
WORKSPACE = "ANTHROPIC_WORKSPACE_ID"

# For each provider: the variable for its address, and the variables that can hold its key, best first.
_VARIABLES = {
    "anthropic": ("ANTHROPIC_BASE_URL", ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", FEDERATION]),
    "bedrock": ("ANTHROPIC_BEDROCK_BASE_URL", ["AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID"]),
    "vertex": ("ANTHROPIC_VERTEX_BASE_URL", ["GOOGLE_OAUTH_ACCESS_TOKEN", "CLOUDSDK_AUTH_ACCESS_TOKEN"]),
    "foundry": ("ANTHROPIC_FOUNDRY_BASE_URL", ["ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN"]),
}
_NEEDED_BY_PROVIDER = {"bedrock": ["AWS_REGION"], "vertex": ["ANTHROPIC_VERTEX_PROJECT_ID"]}
_NEEDED_BY_KEY = {
    "AWS_ACCESS_KEY_ID": ["AWS_SECRET_ACCESS_KEY"],
    FEDERATION: ["ANTHROPIC_ORGANIZATION_ID", "ACTIONS_ID_TOKEN_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"],
}


def has_credentials(settings: ModelKeys, environ: Mapping[str, str]) -> bool:
    return any(environ.get(name, "").strip() for name in _VARIABLES[settings.provider][1])


def find_access(settings: ModelKeys, environ: Mapping[str, str]) -> Access:
    provider = settings.provider
    variables = {name: value.strip() for name, value in environ.items() if value.strip()}
    variables.setdefault("CLOUD_ML_REGION", "global")
    if "AWS_DEFAULT_REGION" in variables:
        variables.setdefault("AWS_REGION", variables["AWS_DEFAULT_REGION"])
    url_variable, key_variables = _VARIABLES[provider]
    key_variable = next((name for name in key_variables if name in variables), None)
    if key_variable is None:
        raise BadSettings(_no_key(provider, key_variables))
    if not (variables[key_variable].isascii() and variables[key_variable].isprintable()):
        raise BadSettings(f"{key_variable} holds a line break or a character that no key has. Copy the key again.")
    for name in (*_NEEDED_BY_PROVIDER.get(provider, ()), *_NEEDED_BY_KEY.get(key_variable, ())):
        if name not in variables:
            fix = "Give the job the permission `id-token: write`" if name.startswith("ACTIONS_") else "Set it"
            raise BadSettings(f"{key_variable} is set, but {name} is not. {fix}.")
    base_url = variables.get(url_variable) or _usual_url(provider, variables)
    _check_url(base_url, url_variable)
    # The SDK adds `/v1` itself, and other tools' habit of including it would only earn a 404.
    base_url = base_url.rstrip("/").removesuffix("/v1") if provider == "anthropic" else base_url
    return Access(provider, base_url, url_variable, key_variable, variables)


def _no_key(provider: str, key_variables: list[str]) -> str:
    if provider == "anthropic":
        return (
            "There is no model key. Set ANTHROPIC_API_KEY, or in a workflow the input `anthropic_api_key`. "
            "`darner demo` needs none."
        )
    return f"There is no model key for the provider {provider}. Set {' or '.join(key_variables)}."


def _usual_url(provider: str, variables: Mapping[str, str]) -> str:
    match provider:
        case "bedrock":
            return f"https://bedrock-runtime.{variables['AWS_REGION']}.amazonaws.com"
        case "vertex":
            region = variables["CLOUD_ML_REGION"]
            hosts = {"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}
            return f"https://{hosts.get(region, f'{region}-aiplatform')}.googleapis.com/v1"
        case "foundry":
            if "ANTHROPIC_FOUNDRY_RESOURCE" not in variables:
                raise BadSettings(
                    "The provider foundry needs ANTHROPIC_FOUNDRY_RESOURCE or ANTHROPIC_FOUNDRY_BASE_URL."
                )
            return f"https://{variables['ANTHROPIC_FOUNDRY_RESOURCE']}.services.ai.azure.com/anthropic/"
        case _:
            return "https://api.anthropic.com"


def _check_url(base_url: str, variable: str) -> None:
    try:
        url = urlsplit(base_url)
        valid = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0 and base_url.isprintable()
    except ValueError:
        valid = False
    if not valid:
        raise BadSettings(f"{variable} is not an address. It should look like https://gateway.example.com.")
