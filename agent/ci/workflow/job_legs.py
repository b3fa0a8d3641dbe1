"""The Linux legs of a repository's jobs, each with the values that its matrix and its caller give it."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from agent.ci.workflow.expressions import EXPRESSION, Contexts, Partial, Unresolved, evaluate, value_of
from agent.ci.workflow.matrix import Leg, leg_values, legs
from agent.ci.workflow.read import Workflow, WorkflowJob, WorkflowStep
from agent.ci.workflow.resolve import resolve_step, system_of

_SPECIAL_VALUES = re.compile(
    r"nightly|beta|alpha|dev|rc\.?\d|head|canary|experimental|pypy|graal|jruby|truffle|\bmin|old|lowest|\bea\b|\d+t\b"
    r"|arm|aarch|i686|musl|cockroach|style|lint|typing|docs|bench|windows|macos"
)
# What an axis is taken to be, by its name, when another job computes its values.
_USUAL_VALUES = {
    r"py": "3.13",
    r"node": "lts/*",
    r"ruby": "ruby",
    r"go\b|go[_-]|golang|rust|toolchain": "stable",
    r"php": "8.4",
    r"java|jdk": "21",
    r"os\b|platform|runs.on|runner": "ubuntu-latest",
}


@dataclass(frozen=True)
class JobLeg:
    """One job in one entry of its matrix."""

    workflow: Workflow
    job: WorkflowJob
    leg: Leg
    inputs: Partial
    """The inputs of a reusable workflow, as its caller gives them."""
    assumed: tuple[str, ...] = ()
    """The keys of `leg` that another job computes, and that were given a usual value."""
    unreleased: str = ""
    """The matrix's newest Python, if the job allows prereleases. Packages may have no wheels for it yet."""

    @property
    def rank(self) -> tuple[object, ...]:
        """The higher, the more ordinary."""
        return (not self.may_fail, *plainness(self.leg, self.unreleased))

    @property
    def literals(self) -> Contexts:
        return {"matrix": self.leg, "inputs": self.inputs, "runner": Partial(os="Linux")}

    @property
    def may_fail(self) -> bool:
        """Whether CI stays green when this leg is red, as it often does for a version that is not released yet."""
        try:
            return value_of(self.job.raw.get("continue-on-error"), self.literals) is True
        except Unresolved:
            return False

    def open_terms(self, step: WorkflowStep) -> list[str] | None:
        """Return the parts of a step's condition that only the runner can decide, or None if a push skips it."""
        if not step.condition:
            return []
        env = Partial(resolve_step(self.job, step, self.leg, {"inputs": self.inputs}).env)
        contexts = {**self.literals, "env": env, "github": Partial(event_name="push")}
        condition = re.sub(r"success\(\)|always\(\)|!\s*cancelled\(\)", "true", _bare(step.condition))
        undecided = []
        for term in _terms(condition.replace("failure()", "false")):
            try:
                if not evaluate(term, contexts):
                    return None
            except Unresolved:
                undecided.append(term)
        return undecided

    def __str__(self) -> str:
        values = ", ".join(leg_values(self.leg))
        return f"the job `{self.job.id}` of {self.workflow.path}" + (f" ({values})" if values else "")


def linux_legs(workflow: Workflow, job: WorkflowJob, workflows: Sequence[Workflow]) -> list[JobLeg]:
    """Return the job's legs that may run on Linux, the most ordinary first."""
    inputs = _inputs(workflow, workflows)
    entries, assumed = _entries(job, {"inputs": inputs})
    linux = [leg for leg in entries if system_of(job, {"matrix": leg, "inputs": inputs}) in ("Linux", None)]
    unreleased = _newest_python(linux) if any(map(_allows_prereleases, job.steps)) else ""
    found = [JobLeg(workflow, job, leg, inputs, assumed, unreleased) for leg in linux]
    return sorted(found, key=lambda each: each.rank, reverse=True)


def plainness(leg: Leg, unreleased: str = "") -> tuple[object, ...]:
    """Rank a leg: no special case, no extra option, and then the newest stable versions."""
    text = " ".join(leg_values(leg)).lower()
    flagged = any(value is True and re.search("experimental|allow|fail", key) for key, value in leg.items())
    numbers = [int(number) for number in re.findall(r"\d{1,9}", re.sub(r"ubuntu\S*", "", text))]
    special = flagged or bool(_SPECIAL_VALUES.search(text)) or unreleased in text.split()
    options = sum(word.startswith("-") for word in text.split())
    # `1.x` is Go's name for its newest version.
    newest = bool(re.search(r"\b(?:stable|lts)\b", text)) or "1.x" in leg_values(leg)
    return (not special, newest, -sum(map(bool, leg.values())), -options, numbers)


def _allows_prereleases(step: WorkflowStep) -> bool:
    return step.inputs.get("allow-prereleases", "").lower() == "true"


def _newest_python(entries: Sequence[Leg]) -> str:
    versions = [value for leg in entries for value in leg_values(leg) if re.fullmatch(r"3\.\d{1,3}", value)]
    return max(versions, key=lambda version: int(version[2:]), default="")


def _entries(job: WorkflowJob, contexts: Contexts) -> tuple[list[Leg], tuple[str, ...]]:
    """Return the matrix's entries, and the axes whose values had to be assumed."""
    entries = legs(job, contexts)
    if not isinstance(entries[0], Partial):
        return entries, ()
    used = re.findall(r"\bmatrix\.([\w-]+)", json.dumps(job.raw, default=str))
    written = job.matrix if isinstance(job.matrix, dict) else {}
    known: dict[str, Any] = {}
    for key, values in written.items():
        with suppress(Unresolved):
            known[key] = value_of(values, contexts)
    computed = [key for key in (written or dict.fromkeys(used)) if key not in (*known, "include", "exclude")]
    if "include" in written and "include" not in known:
        computed += [key for key in dict.fromkeys(used) if key not in written]
    assumed = {key: [value] for key in computed if (value := _usual_value(key))}
    entries = legs(replace(job, matrix=known | assumed), contexts)
    if len(assumed) < len(computed) or not computed:
        entries = [Partial(leg) for leg in entries]
    return entries, tuple(assumed)


def _usual_value(axis: str) -> str | None:
    return next((value for name, value in _USUAL_VALUES.items() if re.match(name, axis.lower())), None)


def _inputs(workflow: Workflow, workflows: Sequence[Workflow]) -> Partial:
    """Return a reusable workflow's inputs, from the most ordinary of the calls to it."""
    names = (f"./{workflow.path}", f"$/{workflow.path}")
    callers = [job for each in workflows for job in each.jobs.values() if job.uses in names]
    calls = [_given(workflow, job.inputs, leg) for job in callers for leg in _entries(job, {})[0]]
    return max(calls, key=plainness, default=_given(workflow, {}, {}))


def _given(workflow: Workflow, given: Contexts, leg: Leg) -> Partial:
    known = Partial()
    for name, value in {**workflow.default_inputs, **given}.items():
        with suppress(Unresolved):
            known[name] = value_of(value, {"matrix": leg})
    return known


def _bare(condition: str) -> str:
    whole = EXPRESSION.fullmatch(condition.strip())
    return (whole[1] if whole else condition).strip()


def _terms(condition: str) -> list[str]:
    """Split a condition at `&&`, if nothing binds more loosely."""
    terms = [term.strip() for term in condition.split("&&")]
    whole = all(term.count("(") == term.count(")") and term.count("'") % 2 == 0 for term in terms)
    return terms if whole and "||" not in re.sub(r"\([^()]*\)", "", condition) else [condition]
