"""Tells a value that somebody made up for an example from one that a machine issued."""

import re
from itertools import pairwise

from detect_secrets.filters.heuristic import is_templated_secret

_EXAMPLE_WORDS = "example|placeholder|redacted|dummy|sample|fake|your|changeme|replace|insert|xxxxx"
# Only in one case, or capitalised: a long random token spells a short word in mixed case now and then.
_EXAMPLE = re.compile(f"{_EXAMPLE_WORDS}|{_EXAMPLE_WORDS.upper()}|{_EXAMPLE_WORDS.title()}|0{{10}}")
_STAND_IN = re.compile(
    r"change.?(me|this|it)|not.?(a.?)?(real|secret)|insecure|todo|test|mock|demo|^dev|local|default|here$|hunter2"
    r"|^(my|the|some|new|old)?[_-]?(pass(w(or)?d)?|secret|token|admin|root|user|guest|postgres)[_-]?\d{0,6}$",
    re.IGNORECASE,
)
_REFERENCE = re.compile(
    r"^[$%@#][A-Za-z_]+%?$|^\$[A-Z_0-9]+$|\$[{(]|\{\{|\{\w*\}|%\(|%s|<.*>|\.\.\.|\*\*\*|…"  # filled in later
    r"|^(\.{0,2}|~)/[\w./-]*$|^[a-z][a-z0-9+]*://|^(arn|env|file|vault):|\.(json|pem|key|txt|ya?ml)$"  # kept elsewhere
    r"|^ENC[\[(]|^!|^\$(2[aby]|argon2|[156y]\$)|^(pbkdf2|scrypt|bcrypt|argon2|sha\d+|md5)[\w-]*[$:-]"  # not in clear
    r"|^pk_(live|test)_"  # meant to be published
    r"|^\^|\\[dwsb]|\[\w-\w"  # a pattern
)
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|(?<![A-Za-z0-9])[A-Z]{3,}(?![a-z])")
_HEX = re.compile(r"[0-9a-f-]+|[0-9A-F-]+")


def is_example(token: str) -> bool:
    """For a value in a known format, which counts as real unless it plainly is not."""
    return bool(_EXAMPLE.search(token)) or len(set(token.rstrip("=\"' ")[-16:])) <= 3


def is_stand_in(value: str) -> bool:
    """For a value that only its surroundings call a secret."""
    return is_example(value) or is_templated_secret(value) or bool(_STAND_IN.search(value) or _REFERENCE.search(value))


def is_typed_in_order(value: str) -> bool:
    """Like `abcdef123456`."""
    return sum(ord(after) - ord(before) == 1 for before, after in pairwise(value)) > len(value) / 2


def looks_random(value: str) -> bool:
    if len(value) < 16 or len(set(value)) < 9 or is_typed_in_order(value):
        return False
    if _HEX.fullmatch(value):
        return not value.isdigit()
    in_words = sum(map(len, _WORD.findall(value))) / sum(map(str.isalnum, value + "a"))
    return in_words < (0.7 if re.search(r"\d", value) else 0.45) and not _is_a_name(value)


def looks_like_password(value: str) -> bool:
    """Letters with digits, and more of a jumble than the name of a field or of a message."""
    mixed = re.search(r"[A-Za-z]", value) and re.search(r"\d", value)
    return len(value) >= 8 and bool(mixed) and not _is_a_name(value)


def _is_a_name(value: str) -> bool:
    """Like `oauth2_client_secret`, `settings.s3.key` or `X-Api-Key`."""
    parts = re.split(r"[_./:-]+", value)
    return all(re.fullmatch(r"([A-Z]?[a-z]{1,14}|[A-Z]{1,14}|[a-z]+([A-Z][a-z]{2,})+)?\d{0,3}", part) for part in parts)
