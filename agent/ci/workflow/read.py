"""A workflow's jobs and steps as written: expressions stay as they are, and `env` and `defaults` are inherited."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from agent.ci.workflow.expressions import as_text
from agent.config.yamlfile import line_of, plain, read_yaml
from agent.errors import BadInput


@dataclass(frozen=True)
class WorkflowStep:
    name: str = ""
    id: str = ""
    run: str | None = None
    uses: str | None = None
    inputs: Mapping[str, str] = field(default_factory=dict)
    """Its `with`."""
    env: Mapping[str, str] = field(default_factory=dict)
    """Its own variables; the job has the rest."""
    folder: str = "."
    shell: str | None = None
    condition: str | None = None
    raw: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class WorkflowJob:
    id: str
    name: str = ""
    steps: tuple[WorkflowStep, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    """The workflow's variables, then its own."""
    needs: tuple[str, ...] = ()
    matrix: Any = None
    """A mapping, an expression that computes one, or None."""
    uses: str | None = None
    """The reusable workflow that it calls, in place of steps."""
    inputs: Mapping[str, Any] = field(default_factory=dict)
    raw: Mapping[str, Any] = field(default_factory=dict)
    """For `runs-on`, `services`, `container` and the rest."""


@dataclass(frozen=True)
class Workflow:
    path: str
    name: str
    events: Mapping[str, Any]
    """Each event that starts it, with its filters or None."""
    jobs: Mapping[str, WorkflowJob]
    raw: Mapping[str, Any] = field(default_factory=dict)

    @property
    def default_inputs(self) -> dict[str, Any]:
        """What a caller gets for the inputs that it leaves out."""
        declared = _mapping(_mapping(self.events.get("workflow_call")).get("inputs"))
        return {name: _mapping(spec).get("default", "") for name, spec in declared.items()}

    def needed_by(self, job: str) -> set[str]:
        """Every job that must end before this one starts."""
        found, waiting = set[str](), [job]
        while waiting:
            new = set(self.jobs[name].needs) - found if (name := waiting.pop()) in self.jobs else set()
            found |= new
            waiting += new
        return found


def workflow_paths(paths: Iterable[str]) -> list[str]:
    """Return those of a tree's paths that GitHub reads as workflows."""
    return sorted(path for path in paths if re.fullmatch(r"\.github/workflows/[^/]+\.ya?ml", path))


def read_workflow(data: bytes, path: str, *, needs_jobs: bool = True) -> Workflow:
    """Parse a workflow file. Raises BadInput, with the line, for what is not a workflow."""
    document = read_yaml(data, path)
    top = _mapping(plain(document))
    jobs = _mapping(top.get("jobs"))
    if needs_jobs and not jobs:
        raise BadInput(f"{path} is not a workflow: it has no `jobs`.")
    for name, job in jobs.items():
        steps = job.get("steps", []) if isinstance(job, dict) else None
        if not isinstance(steps, list) or not all(isinstance(step, dict) for step in steps):
            line = line_of(document, ["jobs", name, "steps"])
            raise BadInput(f"{path}, line {line}: the job `{name}` needs `steps`, a list of mappings.")
    events = top.get("on")
    return Workflow(
        path=path,
        name=as_text(top.get("name")) or path,
        events=events if isinstance(events, dict) else dict.fromkeys(_names(events)),
        jobs={name: _job(name, job, top) for name, job in jobs.items()},
        raw=top,
    )


def read_composite_action(data: bytes, path: str) -> tuple[tuple[WorkflowStep, ...], dict[str, Any]]:
    """Return an action's steps, none if it is not composite, and the defaults of its inputs."""
    top = _mapping(plain(read_yaml(data, path)))
    steps = _mapping(top.get("runs")).get("steps")
    defaults = {name: _mapping(spec).get("default", "") for name, spec in _mapping(top.get("inputs")).items()}
    listed = steps if isinstance(steps, list) else []
    return tuple(read_step(step, {}) for step in listed if isinstance(step, dict)), defaults


def _job(name: str, job: dict[str, Any], top: dict[str, Any]) -> WorkflowJob:
    defaults = {key: value for part in (top, job) for key, value in _run_defaults(part).items()}
    return WorkflowJob(
        id=name,
        name=as_text(job.get("name")),
        steps=tuple(read_step(step, defaults) for step in job.get("steps", [])),
        env=_texts(top.get("env")) | _texts(job.get("env")),
        needs=_names(job.get("needs")),
        matrix=_mapping(job.get("strategy")).get("matrix"),
        uses=as_text(job.get("uses")) or None,
        inputs=_mapping(job.get("with")),
        raw=job,
    )


def read_step(step: dict[str, Any], defaults: dict[str, Any]) -> WorkflowStep:
    """Parse one step. `defaults` is the job's `defaults.run`."""
    how = defaults | step if "run" in step else step
    return WorkflowStep(
        name=as_text(step.get("name")),
        id=as_text(step.get("id")),
        run=as_text(step.get("run")) or None,
        uses=as_text(step.get("uses")) or None,
        inputs=_texts(step.get("with")),
        env=_texts(step.get("env")),
        folder=as_text(how.get("working-directory")) or ".",
        shell=as_text(how.get("shell")) or None,
        condition=as_text(step.get("if")) or None,
        raw=step,
    )


def _run_defaults(part: dict[str, Any]) -> dict[str, Any]:
    return _mapping(_mapping(part.get("defaults")).get("run"))


def _mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _texts(value: object) -> dict[str, str]:
    return {name: as_text(item) for name, item in _mapping(value).items()}


def _names(value: object) -> tuple[str, ...]:
    return tuple(as_text(name) for name in (value if isinstance(value, list) else [value]) if name)
