"""Settings for the gates."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from agent.config.section import Section
from gates.policy import ScopePolicy, path_matcher


def _valid_pattern(pattern: str) -> str:
    path_matcher([pattern])
    return pattern


PathPattern = Annotated[str, AfterValidator(_valid_pattern)]


class WaiverEntry(Section):
    rule: str = Field(pattern=r"^(\*|(semgrep|secrets|license|tamper|scope|own)(/\S+)?)$")
    """A gate (`scope`), one of its rules (`secrets/private-key`) or a pattern (`semgrep/weak-*`)."""

    paths: tuple[PathPattern, ...] = ()
    """Where the waiver holds, written as in `.gitignore`. Everywhere if empty."""

    reason: str = Field(min_length=1)
    """Shown beside each finding that is let through."""


class Licenses(Section):
    allow: tuple[str, ...] = ()
    """SPDX ids or patterns (`GPL-*`) to allow besides the permissive licences and the project's own."""

    deny: tuple[str, ...] = ()
    """SPDX ids or patterns to block besides strong copyleft. It wins over `allow`."""

    unknown: Literal["report", "block"] = "report"
    """What to do with a dependency whose licence cannot be found or is in neither list."""

    look_up: bool = True
    """Whether to ask the configured package managers about what lock files and installed packages do not say."""


class Gates(Section):
    protected_paths: tuple[PathPattern, ...] = ()
    """Paths that no change may touch, besides CI configuration, these settings and `CODEOWNERS`."""

    allowed_paths: tuple[PathPattern, ...] = ()
    """If set, the only paths that a change may touch. Both lists are written as in `.gitignore`."""

    max_files: int = Field(default=ScopePolicy.max_files, gt=0)
    """The most files that a change may add or edit, lock files aside."""

    max_added_lines: int = Field(default=ScopePolicy.max_added_lines, gt=0)
    """The most lines that a change may add, lock files aside."""

    max_file_kb: int = Field(default=ScopePolicy.max_file_kb, gt=0)
    """The size past which a change may not grow a file."""

    semgrep_rules: tuple[str, ...] = ()
    """Files or folders with your own semgrep rules. `.semgrep.yml` and `.semgrep/` are always read."""

    licenses: Licenses = Field(default_factory=Licenses)
    """Which licences a new dependency or file may have."""

    waivers: tuple[WaiverEntry, ...] = ()
    """Findings to let through. They are still shown, with the reason."""


class GateKeys(Section):
    gates: Gates = Field(default_factory=Gates)
    """The policy of the gates. It is read from the base, so a change cannot loosen it."""

    writers_may_edit_workflows: bool = False
    """Whether the mode `verify` lets a person with write access change `.github/workflows/` and `.github/actions/`.
    Darner's own changes never may."""
