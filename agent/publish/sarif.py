"""Findings as SARIF 2.1.0, for GitHub's code scanning and for editors."""

import os
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from agent.config.load import SETTINGS_PATH
from gates.finding import Finding
from gates.policy import rule_id

# Code scanning refuses a file with more.
MAX_RESULTS = 25_000
_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def to_sarif(findings: Sequence[Finding]) -> dict[str, Any]:
    findings = findings[:MAX_RESULTS]
    rules = [_rule(rule) for rule in sorted(set(map(rule_id, findings)))]
    driver = {"name": "Darner", "version": version("darner"), "rules": rules}
    results = [_result(finding) for finding in findings]
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    }


def _rule(name: str) -> dict[str, Any]:
    """Describe a rule with the three texts that code scanning requires."""
    gate, _, rule = name.partition("/")
    return {
        "id": name,
        "shortDescription": {"text": _plain(name)},
        "fullDescription": {"text": _plain(f"The rule {rule} of Darner's {gate} gate.")},
        "help": {"text": "The message says what to change. A maintainer can waive it with `gates.waivers`."},
    }


def _result(finding: Finding) -> dict[str, Any]:
    # Code scanning drops a result that has no file, so a gate's crash is pinned to the gates' settings.
    location = {
        "artifactLocation": {"uri": quote(os.fsencode(finding.path or SETTINGS_PATH)), "uriBaseId": "%SRCROOT%"},
        "region": {"startLine": finding.line or 1},
    }
    waivers = [{"kind": "external", "status": "accepted", "justification": finding.waiver}] if finding.waiver else []
    return {
        "ruleId": rule_id(finding),
        "level": "error" if finding.blocking else "note" if finding.waiver else "warning",
        "message": {"text": _plain(finding.message)},
        "locations": [{"physicalLocation": location}],
        # Either every result has this, or none.
        "suppressions": waivers,
    }


def _plain(text: str) -> str:
    """In a SARIF message, square brackets make a link, and braces a placeholder."""
    return text.translate(_ESCAPES)
