"""A maintainer lets a finding through with a comment on the pull request: `/darner waive ID because...`."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace

from agent.domain.proof import Proof
from agent.hosts.github.client import GitHub
from gates.finding import Finding

_ID_LENGTH = 16
_COMMAND = re.compile(rf"^/darner waive ([0-9a-f]{{{_ID_LENGTH}}})[ \t]+(\S[^\r\n]*)", re.MULTILINE)


def finding_id(finding: Finding, content: bytes | None) -> str:
    """Covers the file's content, so a waiver lapses when the file changes again."""
    return _digest(
        f"{finding.gate}/{finding.rule}\0{finding.path}\0{finding.line}\0{finding.message}\0", content or b""
    )


def proof_id(proof: Proof) -> str:
    return _digest(f"proof\0{proof.tree}", b"")


def read_waivers(github: GitHub, number: int) -> dict[str, str]:
    """Who waived what and why, by id. A comment that was edited does not count: others may have edited it."""
    return {
        waived: f"{comment.author}: {reason.strip()}"
        for comment in github.issues.comments(number)
        if comment.user and not comment.user.is_bot and comment.updated_at == comment.created_at
        for waived, reason in _COMMAND.findall(comment.body)
        if github.accounts.can_write(comment.author)
    }


def with_waiver(finding: Finding, its_id: str, waivers: Mapping[str, str]) -> Finding:
    return replace(finding, blocking=False, waiver=waivers[its_id]) if its_id in waivers else finding


def _digest(text: str, content: bytes) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape") + content).hexdigest()[:_ID_LENGTH]
