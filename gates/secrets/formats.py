"""Credentials that can be told by their shape. The gate and the redactor each decide which of these look real."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

# The header alone is what code that parses keys contains, so key material must follow it.
KEY_HEADER = r"(?:BEGIN (?:[A-Z0-9]+ ){0,2}PRIVATE KEY(?: BLOCK)? ?-{4,5}|Private-Lines: \d+)"
JWT = re.compile(r"eyJ(?<![\w-]eyJ)[\w-]{10,}+\.(?P<claims>eyJ[\w-]{10,}+)\.(?P<signature>[\w-]{20,})")
_SHORTEST_TOKEN = 20

# Its entropy and keyword detectors are left out: they take checksums and ordinary words for secrets.
_DETECT_SECRETS = (
    "ArtifactoryDetector AWSKeyDetector AzureStorageKeyDetector DiscordBotTokenDetector GitHubTokenDetector "
    "GitLabTokenDetector MailchimpDetector PypiTokenDetector SendGridDetector SlackDetector SquareOAuthDetector "
    "StripeDetector"
)

_NEWER_FORMATS = {
    "1Password token": r"ops_eyJ[\w+/=-]{100,}",
    "age key": r"AGE-SECRET-KEY-1[0-9A-Z]{58}",
    "Amazon Bedrock key": r"ABSK[A-Za-z0-9+/]{100,}=*",
    "Anthropic key": r"sk-ant-[a-z]{2,8}\d\d-[\w-]{30,}",
    "Atlassian token": r"ATATT[\w=-]{100,}",
    "Databricks token": r"dapi[0-9a-f]{32}",
    "DigitalOcean token": r"do[opr]_v1_[0-9a-f]{64}",
    "Discord webhook": r"discord(?:app)?\.com/api/webhooks/\d+/[\w-]{60,}",
    "Docker token": r"dckr_[po]at_[\w-]{24,}",
    "Doppler token": r"dp\.(?:pt|st|sa)\.[\w.-]{40,}",
    "GitHub token": r"github_pat_\w{40,}|gh[pousr]_[A-Za-z0-9]{30,}|ghs_\d+_[\w.-]{36,}",
    "GitLab token": r"glpat-[\w-]{20,}",
    "Google API key": r"AIza[\w-]{35}",
    "Google OAuth secret": r"GOCSPX-[\w-]{28}|ya29\.[\w.-]{40,}",
    "Grafana token": r"glsa_\w{41}|glc_[\w+/=]{32,}",
    "Groq key": r"gsk_[A-Za-z0-9]{48,}",
    "Hugging Face token": r"hf_[A-Za-z0-9]{34,}",
    "Linear key": r"lin_api_[A-Za-z0-9]{40}",
    "Notion token": r"ntn_[A-Za-z0-9]{40,}",
    "npm token": r"npm_[A-Za-z0-9]{36,}",
    "OpenAI key": r"sk-(?:proj|svcacct|admin)-[\w-]{40,}|sk-[A-Za-z0-9]{48,}",
    "OpenRouter key": r"sk-or-v1-[0-9a-f]{64}",
    "Perplexity key": r"pplx-[A-Za-z0-9]{48}",
    "Postman key": r"PMAK-[0-9a-f]{24}-[0-9a-f]{34}",
    "PyPI token": r"pypi-AgE[\w-]{50,}",
    "Replicate token": r"r8_[A-Za-z0-9]{37}",
    "RubyGems key": r"rubygems_[0-9a-f]{48}",
    "Sentry token": r"sntry[su]_[\w+/=]{60,}",
    "Shopify token": r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}",
    "Slack token": r"xapp-\d-[A-Z0-9]+-\d+-[0-9a-f]{32,}|xox[abeprs]-[A-Za-z0-9-]{24,}",
    "Stripe key": r"[rs]k_live_[A-Za-z0-9]{20,}|whsec_[A-Za-z0-9]{32,}",
    "Supabase key": r"sbp_[0-9a-f]{40}|sb_secret_[\w-]{30,}",
    "Tailscale key": r"tskey-[a-z]+-[A-Za-z0-9]+-[A-Za-z0-9]{20,}",
    "Telegram bot token": r"(?:bot)?\d{8,10}:AA[\w-]{33}",
    "Twilio token": r"""AC[0-9a-f]{32}["']?[,:]\s*["']?([0-9a-f]{32})""",
    "Vault token": r"hv[sb]\.[\w-]{24,}",
    "xAI key": r"xai-[A-Za-z0-9]{80}",
}


@cache
def token_formats() -> list[tuple[str, re.Pattern[str]]]:
    """Names and patterns. Ours come first: where both match, they span the whole token."""
    from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class  # Slow to import.

    plugins: dict[str, Any] = get_mapping_from_secret_type_to_class()
    ours = [(name, re.compile(pattern, re.ASCII)) for name, pattern in _NEWER_FORMATS.items()]
    theirs = [(name, plugin()) for name, plugin in plugins.items() if plugin.__name__ in _DETECT_SECRETS.split()]
    return ours + [(name, pattern) for name, plugin in theirs for pattern in plugin.denylist]


def find_tokens(text: str) -> Iterator[tuple[str, str, int]]:
    """The kind, the value and the offset of all that has a token's shape, real or made up."""
    for kind, pattern in token_formats():
        for match in pattern.finditer(text):
            group = 1 if pattern.groups and len(match[1] or "") >= 32 else 0
            value = match[group].strip("\"'=: \t\n")
            if len(value) >= _SHORTEST_TOKEN:
                yield kind, value, text.index(value, match.start(group))
