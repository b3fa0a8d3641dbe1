"""The recipe's install steps: the chosen job's, and the manifests' for whatever that leaves out."""

from collections.abc import Iterable, Sequence

from agent.project.candidates import FILES, commands_of_suite
from agent.project.choose_job import ProjectCi
from agent.project.ci_job import CiJob
from agent.project.files import ProjectFiles, below
from agent.project.job_install import install_of, needed_by
from agent.project.manifest_install import ecosystems_in, manifest_install
from agent.project.recipe import InstallStep, Origin, RecipeCheck
from agent.testing.suites import Suite

# The options with which a runner compiles the tests and starts none.
_COMPILE_ONLY = {"go test": "-exec true", "cargo test": "--no-run"}
_MOST_CHECK_INSTALLS = 3


def install_steps(files: ProjectFiles, ci: ProjectCi, detected: Sequence[Suite]) -> tuple[list[InstallStep], list[str]]:
    """Return the steps, and what could not be worked out about them."""
    steps, unknowns = _from_job(ci.chosen, files, ci, detected) if ci.chosen else _without_a_job(files, ci, detected)
    tested = (ci.chosen and ci.chosen.ecosystems) or {files.main_ecosystem}
    compiled = [suite for suite in detected if suite.ecosystem in tested and suite.runner in _COMPILE_ONLY]
    return [*steps, *map(_precompile, compiled[:1])], unknowns


def check_installs(checks: Sequence[RecipeCheck], files: ProjectFiles, job: CiJob | None) -> list[InstallStep]:
    """Return the steps for checks that bring their own tools: pre-commit's hooks, and tox's other environments."""
    tested_in = job.test_commands[0].tests[0].environment if job and job.test_commands else None
    # Tests whose environment has no known name take whichever they find.
    has_tox = job and not job.uses_artifacts and tested_in and tested_in.tool == "tox" and tested_in.folder
    lines: dict[str, Origin] = {}
    for found in checks:
        programs = {leaf.program.name for leaf in files.follow(found.check.command, found.check.folder)}
        if "pre-commit run" in programs and ".pre-commit-config.yaml" in files.paths:
            lines.setdefault("pipx install pre-commit && pre-commit install-hooks", found.origin)
        elif has_tox and found.environment and found.environment != tested_in:
            lines.setdefault(found.environment.create, found.origin)
    return [
        InstallStep({"name": "Install what a check needs", "run": line, "continue-on-error": True}, origin)
        for line, origin in list(lines.items())[:_MOST_CHECK_INSTALLS]
    ]


def _precompile(suite: Suite) -> InstallStep:
    """Copies share nothing that they write, so each would compile every dependency again."""
    step = {"name": "Compile the dependencies once", "run": f"{suite.command} {_COMPILE_ONLY[suite.runner]}"}
    place = {} if suite.folder == "." else {"working-directory": suite.folder}
    return InstallStep({**step, **place, "continue-on-error": True}, FILES)


def _from_job(
    job: CiJob, files: ProjectFiles, ci: ProjectCi, detected: Sequence[Suite]
) -> tuple[list[InstallStep], list[str]]:
    copied = install_of(job, files)
    steps, unknowns = [InstallStep(step, job.origin) for step in copied.steps], copied.unknowns
    for key in job.leg.assumed:
        unknowns.append(f"Which `{key}` CI uses, since another job computes it. {job.leg.leg[key]} was written in.")
    if not copied.is_whole:
        folder = job.test_commands[0].folder if job.test_commands and job.test_commands[0].is_portable else "."
        there = ecosystems_in(below(files.root, folder))
        ecosystems = sorted(job.ecosystems) or [each for each in there if each == files.main_ecosystem] or there
        steps += _new(_of_projects([(each, folder) for each in ecosystems], files), steps)
    tested = {ecosystem for each in ci.jobs for ecosystem in each.ecosystems}
    others = [suite for suite in detected if job.ecosystems and suite.ecosystem in tested - job.ecosystems]
    if others:
        guessed = _new(_of_projects([(suite.ecosystem, suite.folder) for suite in others], files), steps)
        steps += map(_optional, guessed)
        names = ", ".join(suite.name for suite in others)
        unknowns.append(f"How another job installs what {names} needs. Its steps are a guess from the manifests.")
    # These download as they go, also where CI's call is hidden or tests only the outermost module.
    compiled = {"go", "rust"} & (job.ecosystems or {files.main_ecosystem})
    modules = [(suite.ecosystem, suite.folder) for suite in detected if suite.ecosystem in compiled]
    steps += [_optional(step) for step in _new(_of_projects(modules, files), steps) if "run" in step.step]
    return steps, unknowns


def _optional(step: InstallStep) -> InstallStep:
    """A guess beside CI's own steps must not keep Darner from starting."""
    return InstallStep({**step.step, "continue-on-error": True}, step.origin)


def _without_a_job(
    files: ProjectFiles, ci: ProjectCi, detected: Sequence[Suite]
) -> tuple[list[InstallStep], list[str]]:
    projects = [(suite.ecosystem, suite.folder) for suite in detected if suite.ecosystem != "any"]
    tested = {ecosystem for ecosystem, _ in projects}
    # A workspace is installed from its top. With no tests in sight, everything there is.
    top = [each for each in ecosystems_in(files.root) if each in tested or not tested]
    apart = [(each, folder) for each, folder in projects if each not in top or each == "go"]
    steps = _new(_of_projects([*((each, ".") for each in top), *apart], files), [])
    wrapped = (command for suite in detected for command in commands_of_suite(suite, files))
    inside = [step for command in wrapped if any(leaf.via for leaf in command.tests) for step in needed_by(command, [])]
    steps += _new((InstallStep(step, FILES) for step in inside), steps)
    remote = [job.uses for each in ci.workflows for job in each.jobs.values() if job.uses and "@" in job.uses]
    why = "no CI job was seen to run tests on Linux"
    why += f" (a workflow of another repository, such as {remote[0]}, cannot be read)" if remote else ""
    places = " and ".join(dict.fromkeys(step.origin.place for step in steps))
    advice = f"They are a guess from {places}: check them." if steps else "Add those that install what your tests need."
    return steps, [f"The set-up steps, because {why}. {advice}"]


def _of_projects(projects: Iterable[tuple[str, str]], files: ProjectFiles) -> list[InstallStep]:
    return [step for each, folder in projects for step in manifest_install(each, below(files.root, folder), files.root)]


def _new(steps: Iterable[InstallStep], earlier: Sequence[InstallStep]) -> list[InstallStep]:
    """Leave out a step that is there already, and an action that is there in any version."""

    def key(step: InstallStep) -> tuple[object, ...]:
        return (
            str(step.step.get("uses", "")).partition("@")[0],
            step.step.get("run"),
            step.step.get("working-directory"),
        )

    seen = set(map(key, earlier))
    first: dict[tuple[object, ...], InstallStep] = {}
    for step in steps:
        first.setdefault(key(step), step)
    return [step for identity, step in first.items() if identity not in seen]
