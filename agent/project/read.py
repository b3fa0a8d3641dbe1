"""Reads a project's recipe: from its settings, then from its workflows, then from its manifests. Nothing is run."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from agent.config.settings import Settings
from agent.config.testing import SuiteKeys
from agent.domain.proof import Check
from agent.project.builds import job_build, manifest_build
from agent.project.candidates import commands_of_suite, detected_suites, is_read, rank_candidates
from agent.project.checks import command_checks, distinct_checks, in_own_environment, job_checks, manifest_check
from agent.project.choose_job import ProjectCi, read_ci, runs_on_changes
from agent.project.detect import configured_suite
from agent.project.files import ProjectFiles
from agent.project.installs import check_installs, install_steps
from agent.project.python_env import TOOL_ENVIRONMENTS
from agent.project.recipe import BuildStep, Origin, ProjectRecipe, RecipeCheck, SuiteCandidate, joined
from agent.testing.suites import Suite
from agent.workspace.repository import Repository

_SETTINGS = Origin("settings", "the settings")


def read_recipe(repo: Repository, commit: str, settings: Settings, *, trusted: str | None = None) -> ProjectRecipe:
    """Read the recipe of `commit`. Workflows are read at `trusted`, if that is given."""
    files = ProjectFiles.of_tree(repo, commit)
    ci = read_ci(ProjectFiles.of_tree(repo, trusted) if trusted and trusted != commit else files, files)

    def has_packages(folder: str) -> bool:
        return any((repo.checkout / path).exists() for path in (f"{folder}/node_modules", "node_modules", ".pnp.cjs"))

    has_environment = any(any(repo.checkout.glob(f"{place}/pyvenv.cfg")) for place in TOOL_ENVIRONMENTS)
    return recipe_of(files, ci, settings, has_packages, has_environment=has_environment)


def find_suites(repo: Repository, tree: str, settings: Settings) -> list[Suite]:
    """Return the suites of the recipe's first candidate, untried."""
    return read_recipe(repo, tree, settings).suites


def recipe_of(
    files: ProjectFiles,
    ci: ProjectCi,
    settings: Settings,
    has_packages: Callable[[str], bool] | None = None,
    *,
    has_environment: bool = True,
) -> ProjectRecipe:
    """Put the recipe together. By default, what its install steps would install is taken to be there.

    `has_packages` tells whether a folder's Node.js packages are, and `has_environment` whether tox's, nox's or hatch's.
    """
    tested = {ecosystem for job in ci.jobs for ecosystem in job.ecosystems}
    will_install = "javascript" in (tested or {files.main_ecosystem})
    detected = detected_suites(files, tested, has_packages or (lambda folder: will_install))
    install, unknowns = install_steps(files, ci, detected)
    inferred = rank_candidates(files, ci.chosen, detected, has_environment=has_environment)
    configured = _configured(files, settings)
    if configured:
        candidates = [SuiteCandidate(configured, _SETTINGS, preferred=True)]
    else:
        candidates = [_with(each, reports=settings.test_reports) for each in inferred]
        unknowns += _about_the_tests(candidates)
    builds = [_build(candidate, files, ci, settings, inferred) for candidate in candidates]
    if not settings.build_command:
        candidates = [_with(each, build=joined(steps)) for each, steps in zip(candidates, builds, strict=True)]
    checks = _checks(files, ci, settings, candidates)
    return ProjectRecipe(
        install=(*install, *check_installs(checks, files, ci.chosen)),
        build=tuple(builds[0]) if builds else (),
        checks=tuple(map(in_own_environment, checks)),
        candidates=tuple(candidates),
        unknowns=(*(f"What one workflow does: {error}" for error in ci.errors), *unknowns),
    )


def _configured(files: ProjectFiles, settings: Settings) -> tuple[Suite, ...]:
    keys = settings.suites
    if settings.test_command and settings.test_command.strip():
        keys = (SuiteKeys(name="tests", command=settings.test_command, reports=settings.test_reports),)
    return tuple(configured_suite(each, files.root) for each in keys)


def _with(candidate: SuiteCandidate, *, reports: tuple[str, ...] = (), build: str = "") -> SuiteCandidate:
    suites = [
        replace(suite, reports=reports or suite.reports, build=build or suite.build) for suite in candidate.suites
    ]
    return replace(candidate, suites=tuple(suites))


def _build(
    candidate: SuiteCandidate,
    files: ProjectFiles,
    ci: ProjectCi,
    settings: Settings,
    inferred: Sequence[SuiteCandidate],
) -> list[BuildStep]:
    if settings.build_command:
        return [BuildStep(settings.build_command, _SETTINGS)]
    known = {suite.command for each in inferred for suite in each.suites}
    # A command of the maintainer's own may need another build, or none.
    if any(suite.command not in known for suite in candidate.suites):
        return []
    is_used = bool(ci.chosen and ci.chosen.uses_artifacts)
    own = [step for suite in candidate.suites for step in manifest_build(suite, files, is_used=is_used)]
    from_job = job_build(ci.chosen) if ci.chosen else []
    # The manifests' C tests expect the manifests' build folder, which need not be the job's.
    needs_own = candidate.origin.kind != "workflow" and any(suite.ecosystem == "c" for suite in candidate.suites)
    return own if needs_own or not from_job else from_job


def _checks(
    files: ProjectFiles, ci: ProjectCi, settings: Settings, candidates: Sequence[SuiteCandidate]
) -> tuple[RecipeCheck, ...]:
    checks = [RecipeCheck(Check(command=settings.lint_command), _SETTINGS)] if settings.lint_command else []
    checks += [check for job in ci.jobs if runs_on_changes(job) for check in job_checks(job)]
    for candidate in candidates[:1]:
        for suite in candidate.suites:
            checks += command_checks(commands_of_suite(suite, files), candidate.origin) if suite.skips else ()
    return distinct_checks(checks or list(filter(None, [manifest_check(files.read)])))


def _about_the_tests(candidates: Sequence[SuiteCandidate]) -> list[str]:
    if not candidates:
        return ["How the tests are run. Set `test_command`, with {junit} where it takes a report's path."]
    if not any(map(is_read, candidates)):
        command = candidates[0].suites[0].command
        return [
            f"How to read the results of `{command}`. If it writes no report, only its exit code counts, which is "
            "weaker proof. To do better, set `test_command`, with {junit} for the report's path."
        ]
    return []
