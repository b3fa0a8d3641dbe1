"""Finds secrets in a text, and tells them from values that somebody made up for an example."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from detect_secrets.filters.heuristic import is_templated_secret
from detect_secrets.plugins.jwt import JwtTokenDetector

from gates.secrets.formats import JWT, KEY_HEADER, find_tokens
from gates.secrets.tool_files import stored_logins

_PRIVATE_KEY = re.compile(KEY_HEADER + r"(?:(?!-----END).){0,200}?([A-Za-z0-9+/]{40,})", re.DOTALL)
_URL_PASSWORD = re.compile(r"://([^\s:/@\"'`]{0,100}):([^\s/\"'`]{3,200})@([\w.\[\]-]+)")
_LOCAL_HOST = re.compile(r"[^.]*|127\.[\d.]+|0\.0\.0\.0|example\.(com|org|net)|.*\.(test|invalid|localhost)")
_PLUS = r"""["']\s*\+\s*["']"""
_JOINED = re.compile(rf"""["'][\w-]{{2,200}}(?:{_PLUS}[\w-]{{1,200}}){{1,9}}["']""")
_AUTHORIZATION = re.compile(r"(?:Bearer|Basic) ([\w.+/=~-]{20,})")
# Base64 where a login is expected, or that begins as a PEM key or a JSON object does.
_ENCODED = re.compile(
    r"""(?:(?:\b_?auth|npmAuthIdent|_AUTH)\\?["']?[ \t]*[=: ][ \t]*\\?["']?|Basic[ ]
        |(?<![\w+/.])(?=LS0tLS1CRUdJTi|eyJ|ew[o0]))
        (?P<value>[A-Za-z0-9+/]{12,}+={0,2})(?![\w.-])""",
    re.VERBOSE,
)
_LOGIN = re.compile(r"([\w.@+$-]*):([!-~]+)\n?")
_SECRET_NAME = re.compile(
    r"(?P<name>pass(?:word|wd|phrase)|(?<=_)pass|pwd|secret|token|credentials?"
    r"|(?:api|access|auth|private|signing|encryption|master|client|app|account|license|jwt|hmac|aes|admin"
    r"|service|subscription|consumer|webhook|stripe|twilio|sendgrid|mailgun|openai|aws)[_.-]?key)",
    re.IGNORECASE,
)
_ASSIGNMENT = re.compile(
    _SECRET_NAME.pattern
    + r"""(?:[_.-]?(?:key(?:_base)?|value|prod|production|live))?["'`\]]{0,2}
        (?:[ \t]*:[ \t]*&?(?:'static\ )?(?:str|string)|[ \t]+string)?
        (?:[ \t]*(?::=|=>|=|:)[ \t]*|(?<=["']),[ \t]*(?=["'])|\((?=["'])|>
          |\)?[ \t]*(?:\|\||\?\?|\ or\ )[ \t]*(?=["'`])  # a fallback for a variable
          |,?\s+["']?value["']?[ \t]*[:=][ \t]*  # a pair of name and value
          |\s*\{[^{}]{0,200}?\bdefault[ \t]*=[ \t]*  # Terraform
          |(?P<spaced>[ \t]+))
        (?:(?:\[\]byte|Buffer\.from|String::from|SecretStr)\()?
        (?:b?(?P<quote>["'`])(?P<quoted>[^\s"'`]{8,200})(?P=quote)|(?P<bare>[^\s"'`<,;()]{8,200})(?=$|[\s<;"']))""",
    re.IGNORECASE | re.VERBOSE,
)
# In a URL's query or a connection string, where a value has no quotes of its own even in code.
_PARAMETER = re.compile(
    rf"[?&;]([a-z_]{{0,20}}?){_SECRET_NAME.pattern}=(?P<value>[\w.~%+/!@-]{{8,200}})", re.IGNORECASE
)
# What stands before the name where only a space parts it from its value: a Dockerfile, a macro, an option, `.netrc`.
_SPACED_SETTING = re.compile(r"\s*(?:ENV|ARG|#define|setenv)\s+\w*|.*\s--[\w-]*|(?:machine .*)?\s*")
_NOT_A_CREDENTIAL = re.compile(r"(public|page|next|continuation|cursor|csrf|xsrf|sync|hashed|cancel)\w{0,10}$", re.I)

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


@dataclass(frozen=True)
class Secret:
    rule: str
    kind: str
    value: str = field(repr=False)
    offset: int
    # Whether the value gives itself away. The others are often made up, where they stand in tests and docs.
    certain: bool = False


def find_secrets(text: str, *, is_code: bool = False, path: str = "") -> list[Secret]:
    """Find the secrets in a text. In code a value without quotes is an expression; elsewhere it is a string."""
    found: list[Secret] = []
    taken: set[int] = set()
    for secret in (
        *_private_keys(text),
        *_tokens(text),
        *_split_tokens(text),
        *_encoded(text),
        *_stored(path, text),
        *_url_passwords(text),
        *_parameters(text),
        *_named_values(text, is_code),
    ):
        span = range(secret.offset, secret.offset + len(secret.value))
        if taken.isdisjoint(span):
            taken.update(span)
            found.append(secret)
    return found


def mask(text: str) -> str:
    for secret in find_secrets(text):
        text = text.replace(secret.value, "[secret]")
    return text


def _private_keys(text: str) -> Iterator[Secret]:
    for match in _PRIVATE_KEY.finditer(text):
        if not is_example(match[1]):
            yield Secret("private-key", "private key", match[1], match.start(1), certain=True)


def _tokens(text: str) -> Iterator[Secret]:
    for kind, value, start in find_tokens(text):
        if _stands_alone(text, start) and _has_random_part(value) and not is_example(value):
            yield Secret("token", kind, value, start, certain=not is_typed_in_order(value))
    for match in JWT.finditer(text):
        if JwtTokenDetector.is_formally_valid(match[0]) and b"John Doe" not in claims_in(match[0]):
            yield Secret("token", "JSON web token", match[0], match.start())


def _split_tokens(text: str) -> Iterator[Secret]:
    """A token written as `"ghp_" + "…"`. It is reported by its longest piece, which is what must not be printed."""
    for match in _JOINED.finditer(text):
        pieces = re.split(_PLUS, match[0])
        for secret in _tokens("".join(pieces)):
            longest = max((piece.strip("\"'") for piece in pieces), key=len)
            yield replace(secret, value=longest, offset=text.index(longest, match.start()))


def _stands_alone(text: str, start: int) -> bool:
    """Checksums and embedded images contain every short prefix sooner or later."""
    before = text[max(0, start - 24) : start]
    return not re.search(r"(?<!\\)[A-Za-z0-9]\Z|\A[A-Za-z0-9+/]{24}\Z", before)


def _has_random_part(value: str) -> bool:
    return not re.fullmatch(r"[a-zA-Z]*_?[a-z]*([A-Z][a-z]{2,})+\d*|[a-z_-]+", value)


def claims_in(value: str) -> bytes:
    """Decode the claims of a JSON web token. Any other value has none."""
    return _from_base64(match["claims"]) if (match := JWT.fullmatch(value)) else b""


def _from_base64(value: str) -> bytes:
    try:
        return base64.urlsafe_b64decode(value + "==")
    except ValueError:
        return b""


def _in_clear(value: str) -> str:
    """Decode a value if it is text in base64, as several tools keep a password or a whole login."""
    plain = _from_base64(value).decode("latin-1")
    return plain.strip() if re.fullmatch(r"[!-~]{4,}\n?", plain) else value


def _encoded(text: str) -> Iterator[Secret]:
    for match in _ENCODED.finditer(text):
        plain, value, start = _from_base64(match["value"]).decode("latin-1"), match["value"], match.start("value")
        if login := _LOGIN.fullmatch(plain):
            if _is_password(login[2]) and login[1] != login[2]:
                yield Secret("login", "login in base64", value, start)
        elif inner := next((one for one in find_secrets(plain) if one.certain or one.rule == "login"), None):
            yield replace(inner, kind=f"{inner.kind}, encoded", value=value, offset=start)


def _stored(path: str, text: str) -> Iterator[Secret]:
    for match in stored_logins(path, text):
        value = match["value"]
        if _is_password(_in_clear(value).rpartition(":")[2]) and not _REFERENCE.search(value):
            yield Secret("login", "login for a tool", value, match.start("value"))


def _is_password(value: str) -> bool:
    """Tell whether a value in a password's place is one, and not a placeholder, a variable or Maven's `{cipher}`."""
    return len(value) >= 6 and not is_stand_in(value) and not re.fullmatch(r"[A-Z_]+|\{.*\}|@.*@", value)


def _url_passwords(text: str) -> Iterator[Secret]:
    for match in _URL_PASSWORD.finditer(text):
        user, password, host = match.groups()
        if password == user or is_stand_in(password):
            continue
        if looks_random(password) or (looks_like_password(password) and not _LOCAL_HOST.fullmatch(host)):
            yield Secret("url-password", "password in a URL", password, match.start(2))


def _parameters(text: str) -> Iterator[Secret]:
    for match in _PARAMETER.finditer(text):
        value = match["value"]
        if looks_random(value) and not (is_stand_in(value) or JWT.match(value) or _NOT_A_CREDENTIAL.search(match[1])):
            yield Secret("assigned-secret", "credential in a URL", value, match.start("value"))


def _named_values(text: str, is_code: bool) -> Iterator[Secret]:
    for match in _AUTHORIZATION.finditer(text):
        is_judged = match[1].startswith("eyJ") or _LOGIN.fullmatch(_in_clear(match[1]))  # As a token, or as a login.
        if looks_random(match[1]) and not is_stand_in(match[1]) and not is_judged:
            yield Secret("assigned-secret", "authorization header", match[1], match.start(1))
    # Matches may overlap: in `key = env.KEY || "…"` the first value holds the second name.
    for match in filter(None, (_ASSIGNMENT.match(text, name.start()) for name in _SECRET_NAME.finditer(text))):
        group = "quoted" if match["quoted"] else "bare"
        value, before = match[group], text[max(0, match.start() - 24) : match.start()]
        if match["spaced"] and not _SPACED_SETTING.fullmatch(
            text, text.rfind("\n", 0, match.start()) + 1, match.start()
        ):
            continue
        if (is_code and group == "bare") or _NOT_A_CREDENTIAL.search(before):
            continue
        if is_stand_in(value) or is_stand_in(_in_clear(value)):
            continue
        is_password = match["name"].lower().startswith("p") and not match["name"].lower().startswith("private")
        if not JWT.match(value) and (looks_random(value) or (is_password and looks_like_password(value))):
            yield Secret("assigned-secret", "password" if is_password else "key or token", value, match.start(group))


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
