"""The released steps of `init`, over the recipe that replaced them."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from agent.ci.workflow.job_legs import JobLeg
from agent.ci.workflow.read import Workflow, WorkflowStep
from agent.ci.workflow.resolve import resolve_step
from agent.config.settings import Settings
from agent.project.choose_job import ProjectCi, ci_of
from agent.project.ci_job import commands_of, read_job
from agent.project.files import ProjectFiles
from agent.project.job_install import needed_by
from agent.project.read import recipe_of
from agent.setup.job import JobSetup, job_setup
from gates.commands.programs import Purpose, classify
from gates.commands.shell import Call, calls
from gates.commands.wrappers import Read

OWN_ENVIRONMENTS = re.compile(r"\b(?:tox|nox|hatch)\b")
_TOP_FILES = ("pyproject.toml", "setup.py", "tox.ini", "noxfile.py", "package.json", "Makefile", ".pnp.cjs")


@dataclass(frozen=True)
class Choice(JobLeg):
    def runs(self, step: WorkflowStep) -> bool:
        return self.open_terms(step) is not None

    def script(self, step: WorkflowStep) -> str:
        return resolve_step(self.job, step, self.leg, {"inputs": self.inputs}).run or ""

    @property
    def test_step(self) -> WorkflowStep | None:
        return next((step for step in self.job.steps if calls_of_tests(self.script(step)) and self.runs(step)), None)


def choose(workflows: Sequence[Workflow], wanted: str | None) -> Choice | None:
    job = ci_of(workflows, _no_files().read, _no_files(), wanted).chosen
    return Choice(job.leg.workflow, job.leg.job, job.leg.leg, job.leg.inputs) if job else None


def recipe_from(choice: JobLeg, read: Read) -> JobSetup:
    files = ProjectFiles((name for name in _TOP_FILES if read(name) is not None), read)
    job = read_job(choice, files, read)
    return job_setup(recipe_of(files, ProjectCi(jobs=(job,), chosen=job), Settings()), job, files, chosen_by_hand=True)


def guess_recipe(files: Collection[str], read: Callable[[str], bytes]) -> JobSetup:
    project = ProjectFiles(files, read)
    return job_setup(recipe_of(project, ProjectCi(), Settings()), None, project, chosen_by_hand=False)


def calls_of_tests(script: str) -> list[Call]:
    return [call for call in calls(script) if classify(call).purpose is Purpose.TEST]


def text_of(call: Call) -> str:
    return " ".join(call.argv)


def only_checks(script: str) -> bool:
    purposes = {classify(call).purpose for call in calls(script)}
    return bool(purposes & {Purpose.CHECK, Purpose.FIX}) and Purpose.INSTALL not in purposes


def fetching_steps(command: str, earlier: str) -> Iterator[dict[str, object]]:
    files = _no_files()
    for each in commands_of(command, ".", files, {}):
        yield from needed_by(each, files.follow(earlier, ".")) if each.tests else ()


def _no_files() -> ProjectFiles:
    return ProjectFiles((), lambda path: None)
