"""Credentials that can be told by their shape."""

import re
from functools import cache

from detect_secrets.plugins.artifactory import ArtifactoryDetector
from detect_secrets.plugins.aws import AWSKeyDetector
from detect_secrets.plugins.azure_storage_key import AzureStorageKeyDetector
from detect_secrets.plugins.discord import DiscordBotTokenDetector
from detect_secrets.plugins.github_token import GitHubTokenDetector
from detect_secrets.plugins.gitlab_token import GitLabTokenDetector
from detect_secrets.plugins.mailchimp import MailchimpDetector
from detect_secrets.plugins.pypi_token import PypiTokenDetector
from detect_secrets.plugins.sendgrid import SendGridDetector
from detect_secrets.plugins.slack import SlackDetector
from detect_secrets.plugins.square_oauth import SquareOAuthDetector
from detect_secrets.plugins.stripe import StripeDetector

# Its entropy and keyword detectors are left out: they take checksums and ordinary words for secrets.
_DETECT_SECRETS = (
    ArtifactoryDetector,
    AWSKeyDetector,
    AzureStorageKeyDetector,
    DiscordBotTokenDetector,
    GitHubTokenDetector,
    GitLabTokenDetector,
    MailchimpDetector,
    PypiTokenDetector,
    SendGridDetector,
    SlackDetector,
    SquareOAuthDetector,
    StripeDetector,
)

_NEWER_FORMATS = {
    "1Password token": r"ops_eyJ[\w+/=-]{100,}",
    "age key": r"AGE-SECRET-KEY-1[0-9A-Z]{58}",
    "Anthropic key": r"sk-ant-[a-z]{3,8}\d\d-[\w-]{30,}",
    "Atlassian token": r"ATATT3[\w=-]{100,}",
    "Databricks token": r"dapi[0-9a-f]{32}",
    "DigitalOcean token": r"do[opr]_v1_[0-9a-f]{64}",
    "Discord webhook": r"discord(?:app)?\.com/api/webhooks/\d+/[\w-]{60,}",
    "Docker token": r"dckr_[po]at_[\w-]{24,}",
    "Doppler token": r"dp\.(?:pt|st|sa)\.[\w.-]{40,}",
    "GitHub token": r"github_pat_\w{50,}|gh[pousr]_[A-Za-z0-9]{36,}|ghs_\d+_[\w.-]{36,}",
    "Google API key": r"AIza[\w-]{35}",
    "Google OAuth secret": r"GOCSPX-[\w-]{28}|ya29\.[\w.-]{50,}",
    "Grafana token": r"glsa_\w{41}|glc_[\w+/=]{32,}",
    "Groq key": r"gsk_[A-Za-z0-9]{48,}",
    "Hugging Face token": r"hf_[A-Za-z0-9]{34,}",
    "Linear key": r"lin_api_[A-Za-z0-9]{40}",
    "Notion token": r"ntn_[A-Za-z0-9]{40,}",
    "npm token": r"npm_[A-Za-z0-9]{36,}",
    "OpenAI key": r"sk-(?:proj|svcacct|admin)-[\w-]{40,}|sk-[A-Za-z0-9]{48}",
    "OpenRouter key": r"sk-or-v1-[0-9a-f]{64}",
    "Perplexity key": r"pplx-[A-Za-z0-9]{48}",
    "Postman key": r"PMAK-[0-9a-f]{24}-[0-9a-f]{34}",
    "Replicate token": r"r8_[A-Za-z0-9]{37}",
    "RubyGems key": r"rubygems_[0-9a-f]{48}",
    "Sentry token": r"sntry[su]_[\w+/=]{60,}",
    "Shopify token": r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}",
    "Slack token": r"xapp-\d-[A-Z0-9]+-\d+-[0-9a-f]{32,}|xox[abeprs]-(?:\d+-)+[A-Za-z0-9]{20,}",
    "Stripe key": r"[rs]k_live_[A-Za-z0-9]{24,}|whsec_[A-Za-z0-9]{32,}",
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
    ours = [(name, re.compile(pattern, re.ASCII)) for name, pattern in _NEWER_FORMATS.items()]
    return ours + [(str(plugin.secret_type), pattern) for plugin in _DETECT_SECRETS for pattern in plugin().denylist]
