"""The set-up of the job that answers red runs: the failing leg's versions, and the tools of CI's checks."""

import json
import re
import shlex
from collections.abc import Iterator, Sequence

from agent.ci.workflow.literal import literal
from agent.ci.workflow.standalone import is_own_checkout
from agent.ci.workflow.versions import version_input
from agent.project.ci_job import CiJob, CiStep
from agent.setup.job import JobSetup, Yaml
from gates.commands.programs import Purpose

_LEG = "leg"
# Actions that bring their own checker, and its package.
_CHECKERS = {
    "astral-sh/ruff-action": "ruff",
    "chartboost/ruff-action": "ruff",
    "psf/black": "black",
    "isort/isort-action": "isort",
}


def red_ci_steps(steps: Sequence[Yaml], jobs: Sequence[CiJob], action: str, setup: JobSetup) -> list[Yaml]:
    """Adapt the usual set-up to the `jobs` that may have failed."""
    commands = [setup.job.get("env"), setup.settings, *(step.get(key) for step in steps for key in ("run", "env"))]
    adapted = [_for_the_failing_leg(step, jobs, json.dumps(commands, default=str)) for step in steps]
    if adapted != list(steps):
        ask = {"id": _LEG, "name": "Find the leg that failed", "uses": action, "with": {"mode": "route"}}
        checkout = next(place for place, step in enumerate(adapted) if is_own_checkout(step))
        adapted.insert(0, adapted.pop(checkout))
        adapted.insert(1, ask)
    # The checkers go in before the tests' packages, whose versions must win.
    languages = (place for place, step in enumerate(adapted) if version_input(step.get("uses")))
    place = max(languages, default=0) + 1
    adapted[place:place] = _checker_steps(jobs)
    # The set-up may be what failed, and Darner should still say so.
    return [step if is_own_checkout(step) else step | {"continue-on-error": True} for step in adapted]


def _for_the_failing_leg(step: Yaml, jobs: Sequence[CiJob], commands: str) -> Yaml:
    """Let a set-up action take its version from the leg that failed, where the legs differ in it."""
    found = version_input(step.get("uses"))
    usual = str(step.get("with", {}).get(found[1], "")) if found else ""
    if not (found and usual) or "\n" in usual or "${{" in usual:
        return step
    tool, name = found
    asked = {
        each.step.inputs.get(name) for job in jobs for each in job.all_steps if version_input(each.action) == found
    }
    # A command that names the version, as `tox -e py313` does, would not follow the change.
    spelled = "[.]?".join(map(re.escape, usual.split(".")))
    is_named = re.search(rf"(?<![\d.]){spelled}(?!\d)", commands)
    if len(asked) < 2 or is_named:
        return step
    chosen = f"fromJSON(steps.{_LEG}.outputs.versions || '{{}}').{tool.split()[-1]} || {literal(usual)}"
    return step | {"with": step["with"] | {name: "${{ " + chosen + " }}"}}


def _checker_steps(jobs: Sequence[CiJob]) -> list[Yaml]:
    """Install the checkers that an action brings, or that a job with no tests installs."""
    packages = dict.fromkeys(_package_of(step) for job in jobs for step in job.all_steps if step.action in _CHECKERS)
    lines = [f"python -m pip install {shlex.join(packages)}"] if packages else []
    lines += dict.fromkeys(line for job in jobs if not job.test_commands for line in _pip_installs(job))
    return [{"name": "Install the checks' tools", "run": "\n".join(lines)}] if lines else []


def _package_of(step: CiStep) -> str:
    version = step.step.inputs.get("version", "").strip()
    exact = "==" if version[:1].isdigit() else ""
    return _CHECKERS[step.action] + (exact + version if re.match(r"[\d<>=~]", version) else "")


def _pip_installs(job: CiJob) -> Iterator[str]:
    """Yield the plain `pip install` lines of a job that runs a check."""
    if any(Purpose.CHECK in command.purposes for command in job.commands):
        for command in job.commands:
            is_plain = command.is_portable and command.folder == "." and not command.call.is_conditional
            if is_plain and re.match(r"(?:python3? -m )?pip3? install ", command.text):
                yield command.text
