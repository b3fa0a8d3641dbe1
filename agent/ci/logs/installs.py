"""Reads what a job's installers say: which versions they installed, and why they failed."""

import re
from collections.abc import Iterable, Iterator

from agent.domain.diagnosis import PackageChange
from gates.license.dependency import Dependency, Ecosystem

_NAME = r"[A-Za-z0-9][\w.-]*"
_NPM_NAME = r"(?:@[\w.-]+/)?[\w.-]+"
_VERSION = r"\d[\w.!+-]*"
# The ecosystem, how a line starts, and a name with its version in the rest of the line.
_INSTALLED: tuple[tuple[Ecosystem, str, str], ...] = (
    ("python", r"Successfully installed ", rf"(?<!\S)({_NAME})-(\d[\w.!+]*)(?!\S)"),  # pip
    ("python", r"Requirement already satisfied: ", rf"^({_NAME}).* \(({_VERSION})\)$"),
    ("python", r"(?:\+ |[\w.-]+: )?(?=[\w.-]+==)", rf"(?:^|,)({_NAME})==({_VERSION})(?=,|$)"),  # uv, tox, pip freeze
    ("python", r"[-•] (?:Installing|Updating|Downgrading) ", rf"^({_NAME}) \((?:\S+ -> )?({_VERSION})\)$"),  # Poetry
    ("npm", r"(?:\+|[├└]─) ", rf"^({_NPM_NAME})[ @](\d+\.\d+\.\d[\w.+-]*)"),  # pnpm, Bun, Yarn
)
_STALE_LOCK = re.compile(
    r"can only install packages when your package\.json and package-lock\.json|ERR_PNPM_OUTDATED_LOCKFILE"
    r"|lockfile (?:at \S+ )?needs to be updated|lockfile would have been modified|lockfile had changes"
    r"|changed significantly since poetry\.lock|poetry\.lock is not consistent|Pipfile\.lock \S+ is out of date"
    r"|lock ?file \S+ needs to be updated|cannot update the lock file|Lockfile hash doesn't match"
    r"|updates to go\.mod needed|missing go\.sum entry",
    re.IGNORECASE,
)
_UNRESOLVABLE = re.compile(
    r"ResolutionImpossible|No matching distribution found|No solution found when resolving|version solving failed"
    r"|npm (?:ERR!|error) code E(?:RESOLVE|TARGET|404)|ERR_PNPM_(?:NO_MATCHING_VERSION|FETCH_404)"
)


def installed_in(lines: Iterable[str]) -> dict[tuple[Ecosystem, str], str]:
    """Map each package that a job's log says was installed to its version. A later install replaces an earlier one."""
    return {found.package: found.version or "" for line in lines for found in _installed(line.strip())}


def releases_between(
    green: dict[tuple[Ecosystem, str], str], red: dict[tuple[Ecosystem, str], str]
) -> list[PackageChange]:
    """List the packages that both jobs installed, in different versions."""
    return [
        PackageChange(ecosystem=ecosystem, name=name, old=green[ecosystem, name], new=version)
        for (ecosystem, name), version in sorted(red.items())
        if green.get((ecosystem, name), version) != version
    ]


def says_lock_is_stale(log: str) -> bool:
    return bool(_STALE_LOCK.search(log))


def says_install_failed(log: str) -> bool:
    return says_lock_is_stale(log) or bool(_UNRESOLVABLE.search(log))


def _installed(line: str) -> Iterator[Dependency]:
    for ecosystem, start, pattern in _INSTALLED:
        if opening := re.match(start, line):
            for name, version in re.findall(pattern, line[opening.end() :]):
                yield Dependency(ecosystem, name, version)
