"""Works out what a Python environment lacks, or has too much of, for one tree. Nothing here runs anything."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pydantic import BaseModel

from agent.install.declarations import PINS, Declared, ManifestFile, Wanted
from gates.license.dependency import Dependency

# Workflows often install these by name, so a manifest that drops one does not take it away.
_TOOLS = r"pip|setuptools|wheel|coverage|tox|nox|pytest"
_FOR_DOCS = re.compile(r"(?<![a-z])docs?(?![a-z])")


class InstalledDistribution(BaseModel):
    name: str
    version: str
    requires: list[str] = []
    site: str = ""
    paths: list[str] = []
    # It was installed from a folder, as the project itself is.
    is_local: bool = False


class PythonSite(BaseModel):
    """One interpreter's environment, as `list_installed.py` describes it."""

    executable: str
    site: str
    scripts: str
    markers: dict[str, str]
    distributions: list[InstalledDistribution]

    @cached_property
    def installed(self) -> dict[str, InstalledDistribution]:
        """By name. Of two with one name, the first on the path counts."""
        return {canonicalize_name(each.name): each for each in reversed(self.distributions)}

    def applies(self, marker: str | Marker | None, extras: Iterable[str] = ()) -> bool:
        """Tell whether a marker holds here. One that cannot be read is taken to."""
        with suppress(ValueError, KeyError):
            parsed = Marker(str(marker or ""))
            return any(parsed.evaluate(self.markers | {"extra": extra}) for extra in ("", *extras))
        return True

    def needs_of(self, name: str, extras: Collection[str] = ()) -> Iterator[Requirement]:
        for line in self.installed[name].requires:
            with suppress(ValueError):
                if self.applies((needed := Requirement(line)).marker, extras):
                    yield needed

    def with_their_needs(self, names: Iterable[str]) -> list[str]:
        """List those of these packages that are installed, and then all that they need."""
        found = [name for name in dict.fromkeys(names) if name in self.installed]
        for name in found:
            needed: set[str] = {canonicalize_name(each.name) for each in self.needs_of(name)}
            found.extend(sorted(needed.intersection(self.installed).difference(found)))
        return found

    def satisfies(self, dependency: Dependency) -> bool:
        """Tell whether a fitting version is installed, with what its extras bring."""
        name = dependency.package[1]
        if name not in self.installed or not _fits(self.installed[name].version, dependency):
            return False
        brought = self.needs_of(name, dependency.extras) if dependency.extras else ()
        return all(canonicalize_name(each.name) in self.installed for each in brought)


@dataclass(frozen=True)
class PythonNeeds:
    unmet: list[Declared]
    requirements: list[str]
    """What pip is asked for: all that is unmet, and the declared packages that depend on it."""
    constraints: list[str]
    surplus: list[str]
    """Installed packages that the tree has dropped, and that nothing else needs."""


def installed_part(wanted: Wanted, site: PythonSite) -> Wanted:
    """Leave out what the job did not install here, such as the documentation's requirements file or extra."""
    own = {file.path: file for file in wanted.files}
    changed, unused = set[str](), set[str]()
    for path in {file.path for file in wanted.compared_with}:
        mine = own.get(path) or ManifestFile(path, "")
        others = [file for file in wanted.compared_with if file.path == path]
        declared, *theirs = (_applying(file, site) for file in (mine, *others))
        # The job had these to install, whichever of the trees it installed from.
        always = {name for name in declared if all(each[name] >= declared[name] for each in theirs)}
        absent = always - site.installed.keys()
        differing = {str(entry[0]) for other in others for entry in mine.entries ^ other.entries}
        is_list = path.endswith((".txt", ".in"))
        is_main = not is_list or (mine.folder == wanted.folder and mine.name.startswith("requirements."))
        seems_unused = 2 * len(absent) > len(always) or (_FOR_DOCS.search(path) and (absent or not always))
        # A job that has none of the main manifest's packages has not installed the project, or has failed to.
        if path == PINS or (is_main and absent == always):
            changed |= differing
        elif is_list and seems_unused and "constraints" not in path:
            unused.add(path)
        else:
            changed |= differing - absent
    files = tuple(file for file in wanted.files if file.path not in unused)
    return replace(wanted, files=files, changed=wanted.changed & changed, removed=wanted.removed & changed)


def find_needs(wanted: Wanted, site: PythonSite) -> PythonNeeds:
    direct, locked = _in_force(wanted, site)
    # A locked package that is not installed belongs to another platform or group, or comes with what needs it.
    present = {*site.installed, *(each.name for each in direct)}
    unmet = [
        each
        for each in (*direct, *locked)
        if each.name in wanted.changed and each.name in present and not site.satisfies(each.dependency)
    ]
    names = {each.name for each in unmet}
    dependents = [
        each
        for each in (*direct, *locked)
        if each.name in site.installed
        and each.dependency.from_registry
        and any(canonicalize_name(needed.name) in names for needed in site.needs_of(each.name))
    ]
    asked = [*dependents, *(each for each in (*direct, *locked) if each.name in names)]
    others = [each for each in (*direct, *locked) if each.name not in names and each.dependency.from_registry]
    return PythonNeeds(
        unmet,
        _lines(requirement(each.dependency, each.dependency.extras) for each in asked),
        _lines(requirement(each.dependency, ()) for each in others),
        _surplus(wanted.removed, site),
    )


def requirement(dependency: Dependency, extras: Sequence[str]) -> str:
    named = f"{dependency.name}[{','.join(extras)}]" if extras else dependency.name
    if dependency.version:
        return f"{named}=={dependency.version}"
    if "|" in dependency.range:  # Poetry's alternatives have no form in pip. The lock file's version decides.
        return named
    return named + ",".join(filter(None, (_specifier(part.strip()) for part in dependency.range.split(","))))


def is_locked(dependency: Dependency, locked: Iterable[Dependency]) -> bool:
    """Tell whether a lock file has a version that fits a manifest's entry."""
    return any(each.package == dependency.package and _fits(each.version or "", dependency) for each in locked)


def _applying(file: ManifestFile, site: PythonSite) -> Counter[str]:
    """Count each package's entries that apply to this interpreter."""
    return Counter(each.package[1] for each in file.dependencies if site.applies(each.marker))


def _in_force(wanted: Wanted, site: PythonSite) -> tuple[list[Declared], list[Declared]]:
    """Pick the entries that apply to this interpreter. A manifest overrules a stale lock, and `PINS` overrules both."""
    pinned = {each.name for each in wanted.direct if each.manifest == PINS}
    direct = [each for each in wanted.direct if each.name not in pinned or each.manifest == PINS]
    direct = [each for each in direct if site.applies(each.dependency.marker)]
    by_name: dict[str, list[Declared]] = {}
    for each in wanted.locked:
        asked = (other.dependency for other in direct if other.name == each.name)
        if site.applies(each.dependency.marker) and all(_fits(each.dependency.version or "", one) for one in asked):
            by_name.setdefault(each.name, []).append(each)
    return direct, [_choose(alike, site) for alike in by_name.values()]


def _choose(alike: Sequence[Declared], site: PythonSite) -> Declared:
    """Pick one of several locked versions that no marker tells apart: the installed one, or else the last."""
    return next((each for each in alike if site.satisfies(each.dependency)), alike[-1])


def _surplus(removed: Collection[str], site: PythonSite) -> list[str]:
    dropped = {name for name in removed if name in site.installed and not re.fullmatch(_TOOLS, name)}
    while True:
        # Which extras were installed is not recorded, so a package that any of them names stays.
        kept = (each for name, each in site.installed.items() if name not in dropped and not each.is_local)
        needed = {canonicalize_name(re.split(r"[^\w.-]", line)[0]) for each in kept for line in each.requires}
        if dropped.isdisjoint(needed):
            return sorted(dropped)
        dropped -= needed


def _fits(version: str, dependency: Dependency) -> bool:
    with suppress(ValueError):
        return Requirement(requirement(dependency, ())).specifier.contains(version, prereleases=True)
    return False


def _lines(lines: Iterable[str]) -> list[str]:
    return sorted(set(lines))


def _specifier(text: str) -> str:
    """Turn a version range into pip's form. Poetry also writes `*`, `1.*`, `^1.2` and `~1.2`."""
    if not (short := re.fullmatch(r"([\^~])\s*(\d+(?:\.\d+)*)", text)):
        return "" if text == "*" else f"=={text}" if text[:1].isdigit() else text
    numbers = short[2].split(".")
    first_nonzero = next((place for place, number in enumerate(numbers, 1) if int(number)), len(numbers))
    fixed = numbers[: first_nonzero if short[1] == "^" else 2]
    return f">={short[2]},=={'.'.join(fixed)}.*"
