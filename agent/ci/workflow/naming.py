"""Finds, in a workflow file, the job, leg and step that GitHub reports by their display names."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from agent.ci.workflow.expressions import EXPRESSION, NO_CONTEXTS, Contexts, Partial, Unresolved, render, value_of
from agent.ci.workflow.matrix import Leg, leg_values, legs
from agent.ci.workflow.read import Workflow, WorkflowJob, read_workflow
from agent.ci.workflow.resolve import ResolvedStep, resolve_step
from agent.errors import BadInput

Read = Callable[[str], bytes | None]

_DEEPEST_CALL = 4


@dataclass(frozen=True)
class LocatedJob:
    top: str
    """The id of the job in the workflow that ran. For a reusable workflow, that is its caller."""
    job: WorkflowJob
    leg: Leg
    contexts: Contexts

    @property
    def steps(self) -> list[ResolvedStep]:
        return [resolve_step(self.job, step, self.leg, self.contexts) for step in self.job.steps]

    def step(self, name: str, number: int = 0) -> ResolvedStep | None:
        """`number` tells namesakes apart. GitHub counts from 1, and its own "Set up job" comes first."""
        scored = [(_fit(step.name, name), -abs(index + 2 - number), step) for index, step in enumerate(self.steps)]
        return max((entry for entry in scored if entry[0]), key=lambda entry: entry[:2], default=(None,))[-1]


def locate_job(workflow: Workflow, name: str, read: Read, contexts: Contexts = NO_CONTEXTS) -> LocatedJob | None:
    """`name` is such as `test (ubuntu-latest, 3.13)`, or `ci / lint` for a job of a reusable workflow."""
    return max(_candidates(workflow, name, read, contexts, _DEEPEST_CALL), key=lambda pair: pair[0], default=(None,))[
        -1
    ]


def _candidates(
    workflow: Workflow, name: str, read: Read, contexts: Contexts, depth: int
) -> Iterator[tuple[float, LocatedJob]]:
    for job in workflow.jobs.values():
        own, _, inner = name.partition(" / ") if job.uses else (name, "", "")
        for leg in legs(job, contexts):
            if not (score := _job_fit(job, leg, own, contexts)):
                continue
            yield score, LocatedJob(job.id, job, leg, contexts)
            if depth and (called := _called(job, read)):
                passed = {**contexts, "inputs": _inputs(job, called, {**contexts, "matrix": leg})}
                for more, found in _candidates(called, inner, read, passed, depth - 1):
                    yield score + more, replace(found, top=job.id)


def _job_fit(job: WorkflowJob, leg: Leg, shown: str, contexts: Contexts) -> float:
    title = render(job.name, {**contexts, "matrix": leg}).text or job.id
    if fit := _fit(title, shown):
        return fit
    if not (job.matrix and shown.startswith(f"{title} (")):
        return 0
    listed = shown.removeprefix(f"{title} (").removesuffix(")").split(", ")
    values = ", ".join(leg_values(leg)).split(", ")
    # Values that `include` adds may or may not be listed, and a long name is cut short.
    same = sum(one == other for one, other in zip(listed, values, strict=False)) + len(set(listed) & set(values))
    return 0.5 + same / (4 * len(listed) + len(values))


def _fit(written: str, shown: str) -> float:
    """2 for the same name, 1 where an unresolved expression or a cut may account for the difference, else 0."""
    if written.strip() == shown.strip():
        return 2
    fixed = EXPRESSION.split(written)[::2]
    pattern = "".join(f"(?>.*?{re.escape(part)})" for part in fixed[1:-1])
    if len(fixed) > 1 and re.fullmatch(f"{re.escape(fixed[0])}{pattern}.*{re.escape(fixed[-1])}", shown):
        return 1 if "".join(fixed).strip() else 0.25
    return 1 if shown.endswith("...") and written.startswith(shown[:-3]) else 0


def _called(job: WorkflowJob, read: Read) -> Workflow | None:
    """Only a workflow of the same repository can be read."""
    if job.uses and job.uses.startswith("./") and (data := read(job.uses[2:])):
        with suppress(BadInput):
            return read_workflow(data, job.uses[2:])
    return None


def _inputs(job: WorkflowJob, called: Workflow, contexts: Contexts) -> Partial:
    known = Partial()
    for name, value in {**called.default_inputs, **job.inputs}.items():
        with suppress(Unresolved):
            known[name] = value_of(value, contexts)
    return known
