"""What a sandbox borrows from the machine, as plain data."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class JobFacts:
    """What is known of the job's set-up. Paths are the machine's."""

    checkout: str
    env: dict[str, str]
    """The variables that commands inherit, with PATH."""
    uid: int
    home: str | None = None
    venvs: list[str] = field(default_factory=list)
    """Virtual environments that commands may use although they are not on PATH. Other folders are passed over."""
    caches: list[str] = field(default_factory=list)
    mounts: list[str] = field(default_factory=list)
    path_variables: dict[str, str] = field(default_factory=dict)
    """Variables that hold paths. Commands inherit those whose paths they can see."""

    def extended(self, path: Sequence[str], mounts: Sequence[str]) -> "JobFacts":
        """With more folders at the front of PATH, and more mounts. Relative ones are in the checkout."""
        search = filter(None, [*map(self._absolute, path), self.env.get("PATH")])
        env = {**self.env, "PATH": ":".join(search)}
        return replace(self, env=env, mounts=[*self.mounts, *map(self._absolute, mounts)])

    def _absolute(self, path: str) -> str:
        return path if path.startswith("~") else posixpath.normpath(posixpath.join(self.checkout, path))


@dataclass(frozen=True)
class Toolchain:
    env: dict[str, str]
    """With PATH and HOME."""
    folders: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    caches: list[str] = field(default_factory=list)
    """Folders that tools expect to write to."""
    links: dict[str, str] = field(default_factory=dict)
    """Symbolic links at the root, such as /bin."""
    seeds: dict[str, str] = field(default_factory=dict)
    """Settings files to create in the home folder, by relative path."""
    missing: list[str] = field(default_factory=list)
    """Mounts that the settings name and the machine lacks."""
    optional_caches: list[str] = field(default_factory=list)
    """Those of `caches` that are better empty than read-only."""

    @property
    def home(self) -> str:
        return self.env["HOME"]
