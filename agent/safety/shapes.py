"""Credentials that Darner was never told about, recognised by their shape.

Source code passes through here on its way to the model, which must quote it exactly to edit it. So there is no rule
for `password = "..."`, and a string of the right shape is left alone unless it looks random.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

Span = tuple[int, int]

# Each starts with a literal, which lets the regular expression engine skip ahead. Group 1 is the random part.
_TOKENS = {
    "Anthropic": r"sk-ant-[a-z]{2,8}\d\d-([\w-]{32,})",
    "OpenAI": r"sk-(?:proj|svcacct|admin)-([\w-]{40,})",
    "OpenAI, older": r"sk-([A-Za-z0-9]{48,})",
    "GitHub": r"gh[pousr]_([A-Za-z0-9]{30,})",
    "GitHub, fine-grained": r"github_pat_(\w{40,})",
    "GitLab": r"glpat-([\w-]{20,})",
    "AWS key id": r"A[KS]IA([A-Z2-7]{16})\b",
    "Amazon Bedrock": r"ABSK([A-Za-z0-9+/]{100,}=*)",
    "Google key": r"AIza([\w-]{35})",
    "Google access token": r"ya29\.([\w.-]{40,})",
    "Slack": r"xox[abeprs]-([A-Za-z0-9-]{24,})",
    "Stripe": r"sk_live_([A-Za-z0-9]{20,})",
    "npm": r"npm_([A-Za-z0-9]{36,})",
    "PyPI": r"pypi-(AgE[\w-]{50,})",
    "Hugging Face": r"hf_([A-Za-z0-9]{34,})",
    "Atlassian": r"ATATT([\w=-]{100,})",
    # The long signature of an issuer's key pair. Examples in docs and tests are mostly signed with a short HMAC.
    "JSON Web Token": r"eyJ(?<![\w-]eyJ)[\w-]{10,}+\.eyJ[\w-]{10,}+\.([\w-]{80,})",
}
_URL_PASSWORD = r"://[^\s:/@]{0,100}:([\w%+=.~-]{16,200})@"
_KEY_HEADER = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
# A line of the key's body, after whatever the file or a tool puts between lines: quotes, `\n`, a line number.
_KEY_LINE = r"(?:\\[nr]|[^A-Za-z0-9]|\d{1,7}(?=[\s:|])){0,80}?(?<!\\)([A-Za-z0-9+/]{16,}=*)"
_PLACEHOLDER = r"(?i)example|dummy|sample|placeholder|redacted|changeme|password|secret|xxxxx|abcdef|123456|00000"


def token_spans(text: str) -> Iterator[Span]:
    for pattern in _TOKENS.values():
        for match in re.finditer(pattern, text, re.ASCII):
            if _looks_random(match[1]) and not _inside_a_word(text, match.start()):
                yield match.span()
    for match in re.finditer(_URL_PASSWORD, text, re.ASCII):
        if _looks_random(match[1]):
            yield match.span(1)
    for header in re.finditer(_KEY_HEADER, text):
        position = header.end()
        while line := re.compile(_KEY_LINE).match(text, position):
            yield line.span(1)
            position = line.end()


def _inside_a_word(text: str, start: int) -> bool:
    """True in the middle of an identifier or of encoded data, but not after an escape such as `\\n` or `%3D`."""
    before = text[max(0, start - 3) : start]
    return before[-1:].isalnum() and before.isascii() and not re.search(r"\\[nrt]$|%\w\w$|[\[;\d]\d?m$", before)


def _looks_random(value: str) -> bool:
    if len(set(value)) < 8 or re.search(_PLACEHOLDER, value):
        return False
    if value.isupper():
        return "_" not in value
    if value.isalpha() and sum(map(str.islower, value)) > len(value) * 0.75:  # A name in camel case.
        return False
    # Words keep to one kind of character for long stretches. Random text does not.
    kinds = [(character.isdigit(), character.isupper()) for character in value if character.isalnum()]
    return sum(a != b for a, b in pairwise(kinds)) >= len(kinds) / 5
