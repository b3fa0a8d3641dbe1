"""Findings as SARIF 2.1.0, for GitHub's code scanning and for editors."""

import os
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from agent.config.load import SETTINGS_PATH
from gates.finding import Finding
from gates.policy import rule_id


def to_sarif(findings: Sequence[Finding]) -> dict[str, Any]:
    rules = [{"id": rule, "shortDescription": {"text": rule}} for rule in sorted(set(map(rule_id, findings)))]
    driver = {"name": "Darner", "version": version("darner"), "rules": rules}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": [_result(finding) for finding in findings]}],
    }


def _result(finding: Finding) -> dict[str, Any]:
    # Code scanning drops a result that has no file, so a gate's crash is pinned to the gates' settings.
    location = {
        "artifactLocation": {"uri": quote(os.fsencode(finding.path or SETTINGS_PATH)), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": finding.line or 1},
    }
    result: dict[str, Any] = {
        "ruleId": rule_id(finding),
        "level": "error" if finding.blocking else "note" if finding.waiver else "warning",
        "message": {"text": _plain(finding.message)},
        "locations": [{"physicalLocation": location}],
    }
    if finding.waiver:
        result["suppressions"] = [{"kind": "external", "status": "accepted", "justification": finding.waiver}]
    return result


def _plain(text: str) -> str:
    """In a SARIF message, square brackets make a link."""
    return text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
