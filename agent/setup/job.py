"""The job that `init` writes: the recipe's install steps, and the keys and settings that go with them."""

import re
import shlex
from dataclasses import dataclass, field
from typing import Any

from agent.ci.workflow.expressions import as_text
from agent.ci.workflow.literal import foreign_references
from agent.project.builds import manifest_build
from agent.project.ci_job import CiJob
from agent.project.files import ProjectFiles
from agent.project.job_tests import FOR_REPORTS, variables_for_tests
from agent.project.recipe import ProjectRecipe, SuiteCandidate
from agent.testing.suites import Suite

Yaml = dict[str, Any]

# With these, a compiler builds tests that the project's usual command does not have.
_MORE_TESTS = re.compile(r"(?<!\S)(?:--all-features|--features|-F|--?tags)\b")
# A job for a retired image waits for ever, and the slim one has no Docker.
_NO_SUCH_RUNNER = re.compile(r"ubuntu-(?:1\d\.04|20\.04|slim)")
_ABOUT_THE_RUN = re.compile(r"\$\{\{\s*(?:github|runner)\.(?!token)[\w.]+\s*\}\}")


@dataclass
class JobSetup:
    """How a job gets ready to run the repository's tests."""

    steps: list[Yaml] = field(default_factory=list)
    """The steps before Darner's, the checkout among them."""
    job: Yaml = field(default_factory=lambda: {"runs-on": "ubuntu-latest"})
    """Keys of the job, such as `runs-on`, `env` and `services`."""
    settings: Yaml = field(default_factory=dict)
    """What `.github/darner.yml` needs for the tests to run as they do in CI."""
    unknowns: list[str] = field(default_factory=list)
    """What could not be worked out, each with what to do about it."""
    uses_prettier: bool = False
    """The project's formatter may check the files that are written."""


def job_setup(recipe: ProjectRecipe, job: CiJob | None, files: ProjectFiles, *, chosen_by_hand: bool) -> JobSetup:
    """Work out what to write. A setting only holds what a run could not find for itself, or would find the same."""
    setup = JobSetup([dict(step.step) for step in recipe.install], unknowns=list(recipe.unknowns))
    tools = "".join(map(files.root.text, ("package.json", ".pre-commit-config.yaml")))
    setup.uses_prettier = bool(re.search("prettier|oxfmt", tools)) or any("prettierrc" in path for path in files.paths)
    if _needs_build(recipe, job, files):
        setup.settings["build_command"] = recipe.build_command
    if job is None:
        return setup
    _copy_keys(job, setup)
    _open_ports(setup)
    if missing := ", ".join(_withheld_variables(job)):
        setup.unknowns.append(f"Whether the tests need {missing}. If so, put harmless values in `sandbox_env`.")
    if candidate := _to_write_down(recipe, chosen_by_hand=chosen_by_hand):
        _write_tests(candidate, job, files, setup, whole=chosen_by_hand)
    return setup


def _withheld_variables(job: CiJob) -> list[str]:
    """Return the test step's variables that the sandbox lacks, apart from those that only describe the run."""
    step = next((step for step in job.all_steps if any(each.tests for each in step.commands)), None)
    if step is None:
        return []
    written = {**job.standalone.keys.get("env", {}), **step.step.env}
    unresolved = variables_for_tests({name: str(written.get(name, "")) for name in step.unresolved_env})
    return [name for name, value in unresolved.items() if "${{" in _ABOUT_THE_RUN.sub("", value)]


def _needs_build(recipe: ProjectRecipe, job: CiJob | None, files: ProjectFiles) -> bool:
    """Tell whether no candidate can do without the build. A run drops a guessed one that fails, but never a setting."""
    suites = [suite for candidate in recipe.candidates for suite in candidate.suites]
    if {suite.build for suite in suites} != {recipe.build_command}:
        return False
    return bool(job and job.uses_artifacts) or all(manifest_build(suite, files) for suite in suites)


def _copy_keys(job: CiJob, setup: JobSetup) -> None:
    keys = dict(job.standalone.keys)
    if _NO_SUCH_RUNNER.fullmatch(str(keys.get("runs-on"))):
        del keys["runs-on"]
    keys["env"] = env = dict(keys.get("env", {}))
    for name, value in list(env.items()):
        if foreign_references(value) or re.search(r"\bsecrets\b|github\.token", str(value)):
            del env[name]
            if not FOR_REPORTS.match(name):
                setup.unknowns.append(f"Whether set-up needs `{name}`. It was left out, because it is {value}.")
    for key in ("runs-on", "container", "services", "env"):
        if references := foreign_references(keys.get(key)):
            setup.unknowns.append(f"The job's `{key}`, which depends on {references[0]}. Write it in yourself.")
        elif keys.get(key):
            setup.job[key] = keys[key]
    if job.image and "container" in setup.job:
        setup.settings["sandbox_image"] = job.image
        setup.unknowns.append(
            "What set-up installs in the job's container. The sandbox has the image and the workspace, and no more."
        )
    else:
        setup.job.pop("container", None)


def _open_ports(setup: JobSetup) -> None:
    services = setup.job.get("services")
    ports: dict[int, str] = {}
    for name, service in services.items() if isinstance(services, dict) else ():
        listed = service.get("ports") if isinstance(service, dict) else None
        written = listed if isinstance(listed, list) else []
        pairs = [re.fullmatch(r"(?:(\d+):)?(\d+)(?:/tcp)?", as_text(port)) for port in written]
        if "container" in setup.job:
            found = {int(pair[2]): f"{name}:{pair[2]}" for pair in pairs if pair}
        else:
            found = {int(pair[1]): "" for pair in pairs if pair and pair[1]}
        if not found:
            setup.unknowns.append(
                f"The port of the service `{name}`. Give it a fixed one, and add it to `sandbox_ports`."
            )
        ports |= found
    if ports:
        setup.settings["sandbox_ports"] = ports if "container" in setup.job else list(ports)


def _to_write_down(recipe: ProjectRecipe, *, chosen_by_hand: bool) -> SuiteCandidate | None:
    """Return the candidate to make a setting of, if any. A setting ends the trying of other candidates."""
    candidate = next((each for each in recipe.candidates if each.origin.kind == "workflow"), None)
    if candidate is None or chosen_by_hand:
        return candidate
    first, *more = candidate.suites
    if more or first.runner == "command" or first.skips:
        return None
    is_wider = first.ecosystem in ("rust", "go") and _MORE_TESTS.search(first.command)
    replaces_one = all(len(each.suites) == 1 for each in recipe.candidates)
    return candidate if len(recipe.candidates) == 1 or (is_wider and replaces_one) else None


def _write_tests(candidate: SuiteCandidate, job: CiJob, files: ProjectFiles, setup: JobSetup, *, whole: bool) -> None:
    """Write a candidate as settings. Only with `whole` is one written that needs lines before its command."""
    command = job.test_commands[0]
    env = variables_for_tests(command.variables)
    is_plain = candidate.suites[0].command == command.text and not (command.sourced or command.exports)
    is_plain = is_plain and not any("$" in value for value in env.values())
    if not (is_plain or whole):
        return
    first, *more = candidate.suites
    # A run infers the build only for a command that it would have found itself.
    if whole or first.folder != ".":
        builds = dict.fromkeys(suite.build for suite in candidate.suites if suite.build)
        setup.settings |= {"build_command": " && ".join(builds)} if builds else {}
    if is_plain and not (more or first.skips):
        place = "" if first.folder == "." else f"cd {shlex.quote(first.folder)} && "
        setup.settings |= {"test_command": place + first.command} | ({"sandbox_env": env} if env else {})
    else:
        setup.settings["suites"] = [_as_keys(suite, files) for suite in candidate.suites]


def _as_keys(suite: Suite, files: ProjectFiles) -> Yaml:
    command = "\n".join(filter(None, [suite.setup, suite.line(files.read)]))
    return {"name": suite.name, "folder": suite.folder, "command": command}
