"""What a repository allows. The caller reads it from the base, so a change never sets its own terms."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from pathspec import GitIgnoreSpec

from gates.finding import Finding


@dataclass(frozen=True)
class ScopePolicy:
    protected_paths: tuple[str, ...] = ()
    allowed_paths: tuple[str, ...] = ()
    max_files: int = 100
    max_added_lines: int = 3000
    max_file_kb: int = 1024


@dataclass(frozen=True)
class LicensePolicy:
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    block_unknown: bool = False


@dataclass(frozen=True)
class Waiver:
    """Lets findings through. `rule` is a gate (`scope`), an id (`scope/binary`) or a pattern (`*`)."""

    rule: str
    reason: str
    by: str
    paths: tuple[str, ...] = ()

    def covers(self, finding: Finding) -> bool:
        named = self.rule == finding.gate or fnmatchcase(rule_id(finding), self.rule)
        return named and (not self.paths or path_matcher(self.paths)(finding.path))


@dataclass(frozen=True)
class AcceptedTest:
    """A test whose changed expectation a proof has accepted, by its runner's id."""

    id: str
    file: str | None = None

    def is_same(self, path: str, titles: Sequence[str]) -> bool:
        """Tell whether this is the test that `path` declares under these titles, or one of its cases."""
        # A title's placeholders, such as `%s` and `${name}`, stand for anything.
        *groups, name = (".*".join(map(re.escape, re.split(r"%\w|\$\{.*?\}|\$\w+", title))) for title in titles)
        pattern = rf"{'.*'.join(['', *groups, ''])}(?<!\w){name}(?:[\[(/].*| > .*)?"
        return bool(name) and self.file in (None, path) and re.fullmatch(pattern, self.id, re.DOTALL) is not None


@dataclass(frozen=True)
class Policy:
    scope: ScopePolicy = field(default_factory=ScopePolicy)
    license: LicensePolicy = field(default_factory=LicensePolicy)
    semgrep_rules: tuple[str, ...] = ()
    waivers: tuple[Waiver, ...] = ()
    accepted_tests: tuple[AcceptedTest, ...] = ()


def rule_id(finding: Finding) -> str:
    return f"{finding.gate}/{finding.rule}"


def waive(finding: Finding, waivers: Iterable[Waiver]) -> Finding:
    for waiver in waivers:
        if finding.blocking and waiver.covers(finding):
            return replace(finding, blocking=False, waiver=f"{waiver.by}: {waiver.reason}")
    return finding


def path_matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """Make a matcher of patterns that are written as in `.gitignore`."""
    return GitIgnoreSpec.from_lines(patterns).match_file
