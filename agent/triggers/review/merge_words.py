"""Recognises a request in words to bring a pull request up to date. Darner merges, even if it is asked to rebase."""

import re

# What may stand beside such a request without asking for more.
_FILLER = re.compile(
    r"\b(?:please|pls|can|could|would|you|and|then|also|now|again|the|this|it|your|branch|pr|pull request|in|into|on"
    r"|onto|with|here|thanks?|needs?|a|has|there|are|is|first)\b",
    re.IGNORECASE,
)


def asks_to_merge(text: str, target: str) -> bool:
    return _wording(target).search(text) is not None


def asks_only_to_merge(text: str, target: str) -> bool:
    """Tell whether the merge alone answers the text, so that no model has to read it."""
    rest, found = _wording(target).subn("", text)
    return bool(found) and not re.search(r"\w", _FILLER.sub("", rest))


def _wording(target: str) -> re.Pattern[str]:
    branch = rf"(?:the\s+)?(?:(?:latest|current)\s+)?`?(?:(?:origin/)?{re.escape(target)}|(?:base|target)\s+branch)`?"
    own = r"(?:it|this|(?:the|this|your)\s+(?:branch|pr|pull\s+request))"
    ways = (
        rf"rebase(?:\s+{own})?(?:\s+(?:on|onto|against)\s+{branch})?",
        rf"(?:(?:resolve|fix|solve)\s+(?:(?:the|any|these)\s+)?(?:merge\s+)?|merge\s+)conflicts?(?:\s+with\s+{branch})?",
        rf"(?:merge|pull)(?:\s+in|\s+from)?\s+{branch}",
        rf"(?:(?:bring|get)\s+{own}\s+up[- ]to[- ]date"
        rf"|(?:update|sync)(?:\s+{own})?|catch\s+up)\s+(?:with|from)\s+{branch}",
        r"update\s+(?:the|this|your)\s+branch(?=\s*(?:[.,!?]|please|$))",
    )
    # `main` must not be the start of `main.py` or `main()`.
    return re.compile(rf"(?<!n't )(?<!not )(?<!no need to )\b(?:{'|'.join(ways)})(?![\w(/-]|\.\w)", re.IGNORECASE)
