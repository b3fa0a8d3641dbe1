"""What a commit message or a pull request says that it closes or reverts."""

import re

_CLOSES = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+#(\d{1,9})\b", re.IGNORECASE)
_REVERTS_COMMIT = re.compile(r"\bThis reverts commit ([0-9a-f]{7,64})\b")


def closed_by(text: str) -> set[int]:
    return {int(number) for number in _CLOSES.findall(text)}


def reverted_commits(text: str) -> list[str]:
    return _REVERTS_COMMIT.findall(text)


def reverted_pulls(text: str, repository: str) -> set[int]:
    """Find the pull requests that a text reverts, in the words of GitHub's button or of `git revert`."""
    by_button = rf"^Reverts (?:{re.escape(repository)})?#(\d{{1,9}})\b"
    by_subject = r'\ARevert "(?!Revert ").*\(#(\d{1,9})\)"'
    return {int("".join(groups)) for groups in re.findall(f"{by_button}|{by_subject}", text, re.MULTILINE)}
