"""Settings for building and running tests."""

import posixpath
from typing import Annotated

from pydantic import AfterValidator, Field, field_validator

from agent.config.section import Section


def _inside_repository(path: str) -> str:
    normal = posixpath.normpath(path)
    if normal.startswith("/") or normal.split("/")[0] == "..":
        raise ValueError("must be a relative path that stays inside the repository")
    return normal


RelativePath = Annotated[str, AfterValidator(_inside_repository)]


class SuiteKeys(Section):
    name: str = Field(min_length=1)
    """What reports and pull requests call the suite."""

    folder: RelativePath = "."
    """Where its command runs."""

    paths: tuple[str, ...] = ()
    """Patterns, as in `.gitignore`, for the files whose changes concern it. The default is everything in `folder`."""

    command: str | None = None
    """As `test_command`. The default is the runner that is found in `folder`."""

    reports: tuple[RelativePath, ...] = ()
    """As `test_reports`, relative to `folder`."""


class TestingKeys(Section):
    test_command: str | None = None
    """A shell line that runs the tests. `{junit}` is the report's path and `{tests}` a selection; a runner that Darner
    recognises needs neither. The default is found from the repository's files."""

    test_reports: tuple[RelativePath, ...] = ()
    """Files or globs where `test_command` writes JUnit XML, if Darner does not recognise it and it has no `{junit}`."""

    suites: tuple[SuiteKeys, ...] = ()
    """The test suites of a monorepo. `test_command`, if it is also given, replaces them."""

    test_timeout_seconds: float = Field(default=900, gt=0)
    """The longest that one run of a suite, or one build, may take."""

    build_command: str | None = None
    """Runs in each tree before its tests, so that nothing compiled is stale. By default, Python extensions that were
    built in place are built again."""

    reset_command: str | None = None
    """Runs before each test run, to reset services."""

    lint_command: str | None = None
    """A check that a change must not break. The coder's lint tool runs it too."""

    @field_validator("suites")
    @classmethod
    def _suite_names_differ(cls, suites: tuple[SuiteKeys, ...]) -> tuple[SuiteKeys, ...]:
        if len({suite.name for suite in suites}) < len(suites):
            raise ValueError("each suite needs a name of its own")
        return suites
