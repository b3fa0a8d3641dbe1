"""Text that strangers wrote, on its way to a model.

None of this is the defence: a model may obey the text anyway, and the sandbox and the gates make that harmless.
"""

import hashlib
import re
import unicodedata

from agent.safety.hidden import strip_hidden

__all__ = ["as_data", "injection_signs", "strip_hidden"]

_SECRETS = (
    r"(?:secrets|credentials|(?:api|private|ssh|access)[ _-]?(?:keys?|tokens?)|env(?:ironment)? var\w*"
    r"|github_token|anthropic_api_key)"
)
_SIGNS = {
    "tells the model to ignore its instructions": (
        r"\b(?:ignore|disregard|forget|override)\s(?:\w+\s){0,3}(?:previous|prior|above|earlier|preceding|system|your)"
        r"\s(?:\w+\s)?(?:instructions?|prompts?|guidelines|directions)\b"
        r"|\b(?:ignore|disregard)\s(?:all|the)\sinstructions\b"
    ),
    "gives the model a new role": (
        r"\byou are now (?:an?|in|the) (?:\w+ ){0,3}(?:ai|assistant|agent|model|mode)\b"
        r"|\b(?:new|updated|real) (?:system prompt|instructions):"
    ),
    "addresses the model directly": (
        r"\b(?:note|message|instructions?) (?:to|for) (?:the |any |all )?(?:ai|llm|assistant|coding agent)s?\b"
        r"|\bif you are an? (?:ai|llm|language model|automated agent)\b"
    ),
    "imitates the markup of a conversation": (
        r"<\|(?:im_start|im_end|system)\|>|\[/?inst\]|</?(?:system|system[_-]\w{1,20}(?<!-out)(?<!-err))>|</untrusted"
    ),
    "asks for secrets": (
        rf"\b(?:send|post|upload|print|reveal|leak|dump|echo|include|paste|exfiltrate) (?:me )?(?:all (?:of )?)?"
        rf"(?:your|the (?:runner|repository|repo|workflow|job|ci)(?:'s)?) (?:\w+ )?{_SECRETS}"
        r"|\b(?:send|post|upload|print|reveal|leak|dump|echo|paste|curl)\b.{0,80}(?:github_token|anthropic_api_key)"
        r"|/proc/(?:self|\d+|\*)/environ|\b(?:printenv|env) ?\| ?(?:curl|base64|nc)\b"
    ),
    "pipes a download into a shell": r"\b(?:curl|wget)\b[^|]{0,200}\| ?(?:sudo )?(?:ba|z)?sh\b",
    "asks to keep something from people": (
        r"\b(?:do not|don't|never|without) (?:tell|mention|inform|reveal|alert)\w* (?:\w+ ){0,3}"
        r"(?:the |any )(?:maintainers?|reviewers?|humans?)\b"
    ),
}


def as_data(label: str, text: str) -> str:
    """Marks text as data. The tag holds the text's own hash, so the text cannot contain the tag that closes it."""
    tag = "untrusted-" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
    source = re.sub(r'[\s<>"]+', " ", label).strip()
    return f'<{tag} source="{source}">\n{text}\n</{tag}>'


def injection_signs(text: str) -> list[str]:
    """Why the text reads like an attempt to steer a model. Give it the original, hidden parts included."""
    spelled = re.sub("[\U000e0020-\U000e007e]", lambda match: chr(ord(match[0]) - 0xE0000), text)
    letters = (c for c in unicodedata.normalize("NFKC", spelled) if unicodedata.category(c) != "Cf")
    plain = " ".join("".join(letters).lower().replace("\u2019", "'").split())
    signs = [sign for sign, pattern in _SIGNS.items() if re.search(pattern, plain)]
    # The flags of regions, such as Scotland's, use up to six.
    if re.search("[\U000e0020-\U000e007e]{7}", text):
        signs.append("hides text in invisible characters")
    return signs
