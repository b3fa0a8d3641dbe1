"""Reads a project's recipe: from its settings, or else from its files."""

import posixpath
from dataclasses import replace
from functools import cache

from agent.config.settings import Settings
from agent.config.testing import SuiteKeys
from agent.project.detect import configured_suite, detect_suites, has_packages
from agent.project.recipe import BuildStep, Candidate, Origin, ProjectRecipe
from agent.testing.runners.base import Folder
from agent.testing.suites import Suite
from agent.workspace.repository import Repository

_SETTINGS = Origin("settings", "the settings")


def read_recipe(repo: Repository, commit: str, settings: Settings, *, trusted: str | None = None) -> ProjectRecipe:
    """Read the recipe of `commit`. Workflows are read at `trusted`, if that is given."""
    read = cache(lambda path: repo.read(commit, posixpath.normpath(path)))
    root = Folder(".", frozenset(repo.list_files(commit)), read)
    build = (BuildStep(settings.build_command, _SETTINGS),) if settings.build_command else ()
    keys = settings.suites
    if settings.test_command and settings.test_command.strip():
        keys = (SuiteKeys(name="tests", command=settings.test_command, reports=settings.test_reports),)
    if keys:
        configured = tuple(configured_suite(each, root) for each in keys)
        return ProjectRecipe(build=build, candidates=(Candidate(configured, _SETTINGS, preferred=True),))
    found = detect_suites(root)
    # A package.json beside a project in another language often serves tooling that CI never installs.
    installed = [suite for suite in found if suite.runner not in ("jest", "vitest") or has_packages(repo, suite)]
    suites = tuple(replace(suite, reports=settings.test_reports) for suite in installed or found)
    candidate = Candidate(suites, Origin("manifest", "the project's files"), preferred=True)
    return ProjectRecipe(build=build, candidates=(candidate,) if suites else ())


def find_suites(repo: Repository, tree: str, settings: Settings) -> list[Suite]:
    """Return the suites of the recipe's first candidate, untried."""
    return read_recipe(repo, tree, settings).suites
