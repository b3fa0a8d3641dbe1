"""What Darner remembers between runs, hidden in the first line of its own comments and pull requests."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field, ValidationError

from agent.domain.record import Record
from agent.domain.result import Outcome, Result
from agent.domain.task import PAST_FIXES, Offer, Task, Unasked
from agent.hosts.github.client import GitHub
from agent.hosts.github.records import IssueComment
from agent.safety.redaction import Redactor

# Only at the very start: another workflow that writes under the same name may quote a stranger further down.
_MARKER = re.compile(r"<!-- darner (\{[^\n]*?\}) -->")
# JSON has these in strings only. Escaped, they can neither end the comment nor mean anything to GitHub.
_ESCAPES = str.maketrans({character: f"\\u{ord(character):04x}" for character in "<>@#!"} | {"/": "\\/"})
_MAX_BODY_CHARACTERS = 65_536
MAX_MEMORY_BYTES = 15_000
_TEXT_CHARACTERS = 4000
_FAILURES = 8
_FAILURE_CHARACTERS = 400


class Marker(Record):
    format: Literal[1] = 1
    run: str
    outcome: Outcome
    cost_usd: float = Field(default=0, ge=0, allow_inf_nan=False)
    # The most that the run may come to, while it is running.
    reserved_usd: float = Field(default=0, ge=0, allow_inf_nan=False)
    # What earlier attempts of the same workflow run cost. They shared this comment.
    earlier_usd: float = Field(default=0, ge=0, allow_inf_nan=False)
    # The proven tree, if it was pushed.
    tree: str | None = None
    # What `/darner apply` takes.
    offer: Offer | None = None
    # The task, with the plan and the failures that the run came to, for a later run to resume from.
    task: Task | None = None
    # For a run that no person asked for: what started it, and on which commit. Limits on such runs count these.
    unasked: Unasked | None = None
    start: str | None = None
    # For such a run on red CI: the id and the attempt of the workflow run that it answers.
    answers: tuple[int, int] | None = None
    # In a pull request's body: a digest of its title, cause, change and risks, each as Darner last wrote it.
    written: dict[str, str] = {}
    # There too: the test files that a partial proof left out, packed as bits over the sorted files of `tree`.
    left_out: str | None = None

    @classmethod
    def running(cls, task: Task, run: str) -> "Marker":
        unasked = task.round and task.round.unasked
        if not unasked:
            return cls(run=run, outcome=Outcome.RUNNING)
        answers = (task.red_run.id, task.red_run.attempt) if task.red_run else None
        return cls(run=run, outcome=Outcome.RUNNING, unasked=unasked, start=task.start, answers=answers)

    @classmethod
    def of(cls, result: Result, run: str, redactor: Redactor, *, pushed: bool, with_text: bool) -> "Marker":
        cost = max(0.0, result.cost_usd) if math.isfinite(result.cost_usd) else 0.0
        task = remembered(result, redactor, with_text=with_text)
        ended = {"outcome": result.outcome, "cost_usd": cost, "tree": result.tree if pushed else None, "task": task}
        return cls.running(result.task, run).model_copy(update=ended | {"offer": result.offer})

    @property
    def awaiting_approval(self) -> Task | None:
        return self.task if self.outcome is Outcome.PLANNED and self.task and self.task.plan else None

    def data(self) -> dict[str, Any]:
        return {"format": self.format} | self.model_dump(mode="json", exclude_defaults=True)

    def heading(self, text: str) -> str:
        data = json.dumps(self.data(), separators=(",", ":"), ensure_ascii=False).translate(_ESCAPES)
        body = f"<!-- darner {data} -->\n{text}"
        if self.task and len(body) > _MAX_BODY_CHARACTERS:
            return self.model_copy(update={"task": None}).heading(text)
        return body


@dataclass(frozen=True)
class OwnComment:
    comment: IssueComment
    marker: Marker

    @property
    def text(self) -> str:
        return without_marker(self.comment.body)


def own_comments(github: GitHub, comments: Iterable[IssueComment]) -> list[OwnComment]:
    """Pick the comments that have a marker and are by the token's own account, since anyone can write one."""
    marked = ((comment, read_marker(comment.body)) for comment in comments)
    return [
        OwnComment(comment, marker)
        for comment, marker in marked
        if marker and comment.author == github.accounts.own_login
    ]


def read_marker(body: str) -> Marker | None:
    """Read the body's marker. One that is damaged, or of a later format, counts as none."""
    match = _MARKER.match(body)
    try:
        return Marker.model_validate_json(match[1]) if match else None
    except ValidationError:
        return None


def without_marker(body: str) -> str:
    return body.partition("\n")[2] if _MARKER.match(body) else body


def remembered(result: Result, redactor: Redactor, *, with_text: bool) -> Task | None:
    """Shrink the task to fit a marker: first evidence, then failures, text and work. A plan stays whole or goes."""
    # Redacting comes first: once cut short, a secret is no longer recognised.
    data = redactor.data(_as_proven(result).model_dump(include={"task", "plan", "failures"}))
    task = data["task"]
    # The gates know kinds of secret that the redactor does not, and a failure quotes its change.
    may_leak = any(finding.gate == "secrets" for finding in result.findings)
    failures = [] if may_leak else data["failures"][-_FAILURES:]
    keeps_work = result.outcome in (Outcome.NEEDS_ANSWERS, Outcome.PLANNED) and not may_leak
    evidence = {heading: text for heading, text in task["evidence"].items() if with_text and heading != PAST_FIXES}
    task |= {
        "comments": [],
        "body": _cut(task["body"]) if with_text else "",
        "evidence": {heading: _cut(text) for heading, text in evidence.items()},
        "plan": data["plan"] or task["plan"],
        "failures": [{name: text[:_FAILURE_CHARACTERS] for name, text in each.items()} for each in failures],
        "kept_work": (result.kept_work or result.task.kept_work) if keeps_work else "",
        "round": task["round"] and task["round"] | {"requests": [], "claim": None},
        "images": [],
        "left_out": [],
        # Whatever goes on from here has a plan, and needs no triage.
        "red_run": None,
        "path_rules": {},
        "trusted": None,
    }
    smaller: list[dict[str, object]] = [
        {},
        {"evidence": {}},
        {"failures": []},
        {"body": ""},
        {"kept_work": ""},
        {"plan": None},
    ]
    for dropped in smaller:
        task |= dropped
        # A file name that is not UTF-8 leaves characters that no request can carry.
        encoded = json.dumps(task, ensure_ascii=False).encode(errors="replace")
        if len(encoded) <= MAX_MEMORY_BYTES:
            return Task.model_validate_json(encoded)
    return None


def _as_proven(result: Result) -> Result:
    """Give an accepted change the plan and the claim that now hold for it, since the next round starts from those."""
    task, plan, proof, description = result.task, result.plan, result.proof, result.description
    if not (result.outcome.is_accepted and plan and proof):
        return result
    if task.round and (claim := task.round.claim):
        plan = claim.plan
        task = task.model_copy(update={"kind": None, "red_tests": claim.red_tests, "check": claim.check})
    changed = [each.test for each in proof.changed_expectations]
    update: dict[str, object] = {"kind": proof.kind, "expect_changes": sorted({*plan.expect_changes, *changed})}
    if task.round and description and result.review:
        update |= {"understanding": description.cause, "approach": description.change}
        update |= {} if description.risks is None else {"risks": description.risks}
    return result.model_copy(update={"task": task, "plan": plan.model_copy(update=update)})


def _cut(text: str) -> str:
    return text if len(text) <= _TEXT_CHARACTERS else text[:_TEXT_CHARACTERS] + "\n[The rest is left out.]"
