"""Reads a repository's CI jobs, and picks the one that runs its tests most plainly."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent.ci.workflow.expressions import EXPRESSION
from agent.ci.workflow.job_legs import linux_legs
from agent.ci.workflow.matrix import leg_values
from agent.ci.workflow.read import Workflow, WorkflowStep, read_workflow, workflow_paths
from agent.errors import BadInput
from agent.project.ci_job import CiJob, read_job
from agent.project.files import ProjectFiles, below
from agent.project.job_tests import is_readable
from gates.commands.wrappers import Read

OWN_WORKFLOW = ".github/workflows/darner.yml"

_MOST_LEGS = 12
_PLAIN_JOBS = ("test", "tests", "unit", "unit-tests", "build", "ci", "linux")
_SPECIAL_JOBS = re.compile(
    r"e2e|end.to.end|integration(?<!continuous.integration)|nightly|release|publish|deploy|docs?\b|bench|fuzz|cover"
    r"|wheel|miri|lint|\bmin|old|legacy|browser|android|wasm|cross|native|compat|sanit|codeql|downstream|example"
    r"|multiple|dev\b|external|smoke|msrv|profil|perf|\bgem\b|install|packaging|\bbun\b|\bdeno\b"
    r"|windows|macos|valgrind"
)


@dataclass(frozen=True)
class ProjectCi:
    """What a repository's workflows do."""

    workflows: tuple[Workflow, ...] = ()
    errors: tuple[str, ...] = ()
    """Why each of the other workflow files cannot be read."""
    jobs: tuple[CiJob, ...] = ()
    """The most ordinary Linux legs of every job."""
    chosen: CiJob | None = None
    """The one that runs the tests most plainly."""


def read_ci(trusted: ProjectFiles, files: ProjectFiles, wanted: str | None = None) -> ProjectCi:
    """Read the workflows of `trusted`, following their commands through `files`. `wanted` is `JOB` or `FILE:JOB`."""
    workflows, errors = [], []
    for path in workflow_paths(trusted.paths - {OWN_WORKFLOW}):
        try:
            workflows.append(read_workflow(trusted.read(path) or b"", path))
        except BadInput as error:
            errors.append(str(error))
    return ci_of(workflows, trusted.read, files, wanted, errors)


def ci_of(
    workflows: Sequence[Workflow],
    read_action: Read,
    files: ProjectFiles,
    wanted: str | None,
    errors: Sequence[str] = (),
) -> ProjectCi:
    """Read the jobs of parsed workflows, and choose one."""
    jobs = [
        read_job(leg, files, read_action)
        for workflow in workflows
        for job in workflow.jobs.values()
        if job.steps and not (job.needs and any("/darner@" in (step.uses or "") for step in job.steps))
        for leg in linux_legs(workflow, job, workflows)[:_MOST_LEGS]
    ]
    eligible = _named(jobs, wanted, errors) if wanted else [job for job in jobs if job.test_commands]
    chosen = max(eligible, key=lambda job: _merit(job, files), default=None)
    return ProjectCi(tuple(workflows), tuple(errors), tuple(jobs), chosen)


def runs_on_changes(job: CiJob) -> bool:
    """Tell whether ordinary pushes or pull requests start the job."""
    events = job.leg.workflow.events
    push = events.get("push")
    only_tags = isinstance(push, dict) and "tags" in push and not {"branches", "branches-ignore"} & set(push)
    if {"pull_request", "merge_group"} & set(events):
        return True
    allowed = job.leg.open_terms(WorkflowStep(condition=str(job.leg.job.raw.get("if", "")))) is not None
    return allowed and ("workflow_call" in events or ("push" in events and not only_tags))


def _named(jobs: Sequence[CiJob], wanted: str, errors: Sequence[str]) -> list[CiJob]:
    file, _, name = wanted.rpartition(":")
    named = [job for job in jobs if job.leg.job.id == name and job.leg.workflow.path.endswith(file)]
    if not named:
        known = dict.fromkeys(f"{job.leg.workflow.path.rpartition('/')[2]}:{job.leg.job.id}" for job in jobs)
        listing = f"There is no Linux job {wanted!r}. The jobs are: {', '.join(known) or 'none'}."
        raise BadInput(" ".join([listing, *errors]))
    return named


def _merit(job: CiJob, files: ProjectFiles) -> tuple[object, ...]:
    written, keys = job.leg.job, job.standalone.keys
    file, name = job.leg.workflow.path.rpartition("/")[2].lower(), written.id.lower()
    title = f"{name} {EXPRESSION.sub('', written.name)}".lower()
    machine = " ".join(leg_values(keys.get("runs-on"))).lower()
    return (
        bool(job.test_commands),
        runs_on_changes(job),
        not job.ecosystems or files.main_ecosystem in job.ecosystems,
        not _SPECIAL_JOBS.search(title),
        not _SPECIAL_JOBS.search(file),
        not any("nightly" in step.script for step in job.all_steps),
        # The top of the tree, or a build folder that the job makes.
        any(command.folder == "." or not below(files.root, command.folder).files for command in job.test_commands),
        not job.image,
        any(is_readable(command, files) or command.tests[0].environment for command in job.test_commands),
        all(command.is_portable for command in job.test_commands),
        "ubuntu" in machine and "arm" not in machine,
        -(*_PLAIN_JOBS, name).index(name),
        not job.uses_artifacts,
        bool(re.search(r"test|unit", name)),
        bool(re.search(r"\b(?:ci|tests?|build|main)\b", f"{file} {title}")),
        *job.leg.rank,
    )
