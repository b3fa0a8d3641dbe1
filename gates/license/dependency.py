"""What manifests say about a dependency, and what the outside world does."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

Ecosystem = Literal["python", "npm", "cargo", "go", "maven"]


@dataclass(frozen=True)
class Dependency:
    ecosystem: Ecosystem
    name: str
    # Exact where it is pinned or locked; otherwise `range` is the manifest's own wording.
    version: str | None = None
    range: str = ""
    # As a lock file states it.
    license: str | None = None
    # False for one that comes from git, a URL or an index of the project's own: a registry's answer says nothing.
    from_registry: bool = True
    # These decide what is installed, and have no bearing on a licence. `source` is a git or other address, as written.
    extras: tuple[str, ...] = field(default=(), compare=False)
    marker: str = field(default="", compare=False)
    source: str = field(default="", compare=False)

    @property
    def package(self) -> tuple[Ecosystem, str]:
        """Return a key that is equal for two spellings of one name."""
        return self.ecosystem, re.sub(r"[-_.]+", "-", self.name).lower() if self.ecosystem == "python" else self.name

    def __str__(self) -> str:
        return f"{self.name} {self.version or self.range}".strip()


@dataclass(frozen=True)
class Facts:
    license: str | None = None
    # True only where a registry answered that there is no such package; an unreachable one proves nothing.
    missing: bool = False
    advisories: tuple[str, ...] = ()
    # Where the facts come from or, without any, why there are none.
    source: str = "it was not looked up"


LookUp = Callable[[Sequence[Dependency]], Mapping[Dependency, Facts]]


def no_look_up(dependencies: Sequence[Dependency]) -> Mapping[Dependency, Facts]:
    return dict.fromkeys(dependencies, Facts())
