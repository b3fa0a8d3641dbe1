"""The recipe as plain data. `read.read_recipe` fills it in, and nothing in it has been run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from agent.domain.proof import Check
from agent.errors import BadSettings
from agent.testing.suites import Suite
from gates.commands.wrappers import ToolEnvironment


@dataclass(frozen=True)
class Origin:
    """Where a part of the recipe was read."""

    kind: Literal["settings", "workflow", "manifest"]
    place: str
    """Such as "the job `test` of .github/workflows/ci.yml", or "package.json"."""

    def __str__(self) -> str:
        return self.place


@dataclass(frozen=True)
class InstallStep:
    """A step that needs the network, and so runs in the workflow before Darner's."""

    step: Mapping[str, Any]
    """As a workflow file has it."""
    origin: Origin

    def __str__(self) -> str:
        return str(self.step.get("uses") or self.step.get("run", "")).strip()


@dataclass(frozen=True)
class BuildStep:
    """A command that makes from the source what the tests need. It runs in each tree."""

    command: str
    """A shell line that starts at the repository's root."""
    origin: Origin


@dataclass(frozen=True)
class RecipeCheck:
    """A lint, type or format check."""

    check: Check
    origin: Origin
    environment: ToolEnvironment | None = None
    """The environment of tox in which CI runs it."""


@dataclass(frozen=True)
class SuiteCandidate:
    """One whole way to run the project's tests."""

    suites: tuple[Suite, ...]
    origin: Origin
    preferred: bool = False
    """It was configured, or is the project's usual command: if it runs, no other need be tried."""


@dataclass(frozen=True)
class ProjectRecipe:
    """What a project's CI does. What was inferred grants nothing: no port, mount, image or variable of the host."""

    install: tuple[InstallStep, ...] = ()
    build: tuple[BuildStep, ...] = ()
    """The first candidate's. Each suite carries its own as `Suite.build`."""
    checks: tuple[RecipeCheck, ...] = ()
    candidates: tuple[SuiteCandidate, ...] = ()
    """Best first."""
    unknowns: tuple[str, ...] = ()
    """What could not be worked out, each with what to do about it."""

    @property
    def suites(self) -> list[Suite]:
        """The first candidate's suites, untried. Raises BadSettings if there is no candidate."""
        if not self.candidates:
            raise BadSettings(
                "Found no tests that Darner knows how to run. Give the command that runs them as `test_command` "
                "(--test-command), with {junit} where it takes the path of a JUnit report."
            )
        return list(self.candidates[0].suites)

    @property
    def build_command(self) -> str | None:
        """The build as one shell line."""
        return joined(self.build) or None


def joined(steps: Iterable[BuildStep]) -> str:
    return " && ".join(dict.fromkeys(step.command for step in steps))
