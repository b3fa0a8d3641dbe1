"""A test suite, and which suites a change concerns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pathspec import GitIgnoreSpec

from agent.testing.runners.registry import RUNNERS
from gates.commands.programs import Purpose
from gates.commands.wrappers import Read, expand
from gates.grammars import language_of
from gates.paths import is_test_file

_ECOSYSTEMS = {
    "typescript": "javascript",
    "tsx": "javascript",
    "java": "jvm",
    "kotlin": "jvm",
    "cpp": "c",
    "csharp": "dotnet",
}


@dataclass(frozen=True)
class Suite:
    name: str
    folder: str = "."
    paths: tuple[str, ...] = ()
    """Patterns for the files that concern it; empty for everything in `folder`."""
    command: str = ""
    reports: tuple[str, ...] = ()
    runner: str = "command"
    """The name of the runner that `command` starts, or "command" for one that Darner does not know."""
    setup: str = ""
    """Shell lines that go before a command which Darner chose itself."""
    build: str = ""
    """A shell line, run from the repository's root, that makes what these tests need. `build_command` replaces it."""
    skips: tuple[Purpose, ...] = ()
    """What `command` also does and is left out, such as a linter that is chained before the tests."""

    @property
    def ecosystem(self) -> str:
        return next((runner.ecosystem for runner in RUNNERS if runner.name == self.runner), "any")

    @property
    def compiles(self) -> bool:
        """Whether its command compiles the project before the first test runs."""
        return self.ecosystem in ("c", "dotnet", "go", "jvm", "rust")

    def line(self, read: Read) -> str:
        """Return the command without what is skipped, by the scripts of the tree that `read` reads."""
        return expand(self.command, self.folder, read, without=self.skips) if self.skips else self.command

    def covers(self, path: str) -> bool:
        if self.paths and GitIgnoreSpec.from_lines(self.paths).match_file(path):
            return True
        return self.contains(path) and not (self.paths and self.folder == ".")

    def contains(self, path: str) -> bool:
        return self.folder == "." or f"{path}/".startswith(f"{self.folder}/")


def suites_for(suites: Sequence[Suite], paths: Iterable[str]) -> list[Suite]:
    """The suites that these files concern. A file that none claims may concern any."""
    owners = [_owners(suites, path) or suites for path in paths]
    return [suite for suite in suites if any(suite in each for each in owners)]


def ecosystem_of_file(path: str) -> str:
    """Return the ecosystem of a source file's language, or nothing for any other file."""
    language = language_of(path) or ""
    return _ECOSYSTEMS.get(language, language)


def _owners(suites: Sequence[Suite], path: str) -> list[Suite]:
    covering = [suite for suite in suites if suite.covers(path)]
    if not is_test_file(path):
        return covering
    # Source may serve a suite in another language, but a test file belongs to one runner.
    ecosystem = ecosystem_of_file(path)
    return [suite for suite in covering if suite.paths or suite.ecosystem in (ecosystem, "any")] or covering
