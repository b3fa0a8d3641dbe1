"""Secrets on added lines, in the change as a whole and in each commit on the way."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from gates.change import Change, FileChange
from gates.finding import Finding
from gates.grammars import language_of
from gates.paths import is_docs, is_test_file, is_test_support
from gates.secrets.detectors import Secret, find_secrets
from gates.secrets.public import is_public
from gates.text import decode, line_at

_SAMPLE_FILE = re.compile(r"[._-](example|sample|template|dist)(\.\w+)?$|(^|/)examples?/")
# The line that opens a private key may stand this far above the first line that changed.
_CONTEXT_LINES = 1


def check(change: Change) -> list[Finding]:
    accepted = _baseline(change)
    findings = []
    reported: set[str] = set()
    for secret, finding in _introduced(change, change.files, accepted):
        findings.append(finding)
        if finding.blocking:
            reported.add(secret.value)
    for commit, files in change.commits():
        for secret, finding in _introduced(change, files, accepted):
            if finding.blocking and secret.value not in reported:
                reported.add(secret.value)
                message = (
                    f"Commit {commit[:10]} adds a secret ({secret.kind}). It is gone from the files but still in "
                    "the history: revoke it, and rewrite the branch."
                )
                findings.append(replace(finding, message=message))
    return findings


def _introduced(change: Change, files: Sequence[FileChange], accepted: set[str]) -> Iterator[tuple[Secret, Finding]]:
    for file in files:
        for secret, line in _on_added_lines(file):
            digest = hashlib.sha1(secret.value.encode(), usedforsecurity=False).hexdigest()
            was_there = any(secret.value in other.old_text for other in change.files)
            if digest in accepted or was_there:
                continue
            if is_public(secret, file.path, file.new_text.split("\n"), line):
                message = "This key is public by design. Check that its provider restricts what it may do."
                yield secret, Finding("secrets", "public-key", file.path, line, message, blocking=False)
                continue
            message = f"This line holds a secret ({secret.kind}). Revoke it, and read it from the environment instead."
            blocking = secret.certain or not _is_illustration(file.path)
            yield secret, Finding("secrets", secret.rule, file.path, line, message, blocking)


def _on_added_lines(file: FileChange) -> Iterator[tuple[Secret, int]]:
    if file.path == ".secrets.baseline":
        return
    lines = file.new_text.split("\n")
    for hunk in file.hunks:
        first = max(1, hunk.added.start - _CONTEXT_LINES)
        text = "\n".join(lines[first - 1 : hunk.added.stop - 1]) if hunk.added else ""
        for secret in find_secrets(text, is_code=language_of(file.path) is not None, path=file.path):
            if (line := first - 1 + line_at(text, secret.offset)) in hunk.added:
                yield secret, line


def _is_illustration(path: str) -> bool:
    return is_test_file(path) or is_test_support(path) or is_docs(path) or bool(_SAMPLE_FILE.search(path))


def _baseline(change: Change) -> set[str]:
    """The digests in the base's detect-secrets baseline, but for those that an audit marked as real."""
    results = json.loads(decode(change.policy_tree.read(".secrets.baseline") or b"{}")).get("results", {})
    return {entry["hashed_secret"] for entries in results.values() for entry in entries if not entry.get("is_secret")}
