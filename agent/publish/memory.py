"""The part of a result that a later run needs, small enough to ride along in a comment."""

import json

from agent.domain.result import Result
from agent.domain.task import PAST_FIXES, Task
from agent.safety.redaction import Redactor

MAX_MEMORY_BYTES = 15_000
_TEXT_CHARACTERS = 4000
_FAILURES = 8
_FAILURE_CHARACTERS = 400


def remembered(result: Result, redactor: Redactor, *, with_text: bool) -> Task | None:
    """If it is too large, evidence goes first, then failures and text. A plan is kept whole or not at all."""
    # Redacting comes first: once cut short, a secret is no longer recognised.
    data = redactor.data(result.model_dump(include={"task", "plan", "failures"}))
    task = data["task"]
    # The gates know kinds of secret that the redactor does not, and a failure quotes its change.
    failures = [] if any(finding.gate == "secrets" for finding in result.findings) else data["failures"][-_FAILURES:]
    evidence = {heading: text for heading, text in task["evidence"].items() if with_text and heading != PAST_FIXES}
    task |= {
        "comments": [],
        "body": _cut(task["body"]) if with_text else "",
        "evidence": {heading: _cut(text) for heading, text in evidence.items()},
        "plan": data["plan"] or task["plan"],
        "failures": [{name: text[:_FAILURE_CHARACTERS] for name, text in each.items()} for each in failures],
        "round": task["round"] and task["round"] | {"requests": []},
        # Whatever goes on from here has a plan, and needs no triage.
        "red_run": None,
        "path_rules": {},
        "trusted": None,
    }
    smaller: list[dict[str, object]] = [{}, {"evidence": {}}, {"failures": []}, {"body": ""}, {"plan": None}]
    for dropped in smaller:
        task |= dropped
        # A file name that is not UTF-8 leaves characters that no request can carry.
        encoded = json.dumps(task, ensure_ascii=False).encode(errors="replace")
        if len(encoded) <= MAX_MEMORY_BYTES:
            return Task.model_validate_json(encoded)
    return None


def _cut(text: str) -> str:
    return text if len(text) <= _TEXT_CHARACTERS else text[:_TEXT_CHARACTERS] + "\n[The rest is left out.]"
