"""New and changed dependencies, and new licence headers, against the policy."""

import re
from collections.abc import Iterator

from gates.change import Change, FileChange
from gates.finding import Finding
from gates.license.dependency import Dependency, Facts, LookUp
from gates.license.headers import newly_declared, with_own_licenses
from gates.license.manifests import Unreadable, is_lock_file, is_manifest, read_dependencies
from gates.license.spdx import LicenseVerdict, judge
from gates.paths import is_test_support
from gates.policy import LicensePolicy
from gates.text import decode


def check(change: Change, policy: LicensePolicy, look_up: LookUp) -> list[Finding]:
    added, findings = _added_dependencies(change)
    headers = [(file, declared) for file in change.files if (declared := newly_declared(file))]
    if not added and not headers:
        return findings
    policy = with_own_licenses(policy, change.base)
    facts = look_up(list(added)) if added else {}
    for dependency, file in added.items():
        if facts[dependency].missing and _is_sibling(dependency, change):
            continue
        for rule, message, blocking in objections(dependency, facts[dependency], policy):
            findings.append(Finding("license", rule, file.path, _line_of(dependency, file), message, blocking))
    for file, (stated, line) in headers:
        verdict = judge(stated, policy)
        if verdict in (LicenseVerdict.DENIED, LicenseVerdict.WEAK_COPYLEFT):
            message = f"The file is licensed under {stated}, which is not among the allowed licences."
            findings.append(Finding("license", "header", file.path, line, message, verdict is LicenseVerdict.DENIED))
    return findings


def objections(dependency: Dependency, facts: Facts, policy: LicensePolicy) -> Iterator[tuple[str, str, bool]]:
    """Yield the rule, the message and whether it blocks, for each thing that speaks against a dependency."""
    for advisory in facts.advisories:
        yield "advisory", f"{dependency} has a known vulnerability: {advisory}", True
    if facts.missing:
        yield "no-such-package", f"{dependency} does not exist, says {facts.source}. Check the name.", True
        return
    stated = dependency.license or facts.license
    verdict = judge(stated, policy)
    name = " ".join((stated or "").split())[:80]
    if verdict is LicenseVerdict.DENIED:
        yield "denied", f"{dependency} is licensed under {name}, which the policy does not allow.", True
    elif verdict is LicenseVerdict.WEAK_COPYLEFT:
        yield "weak-copyleft", f"{dependency} is licensed under {name}: changes to it must be shared.", False
    elif verdict is LicenseVerdict.UNKNOWN:
        why = f"the policy does not cover {name!r}" if name else facts.source
        yield "unknown", f"The licence of {dependency} is unknown: {why}.", policy.block_unknown


def _added_dependencies(change: Change) -> tuple[dict[Dependency, FileChange], list[Finding]]:
    """Collect each new dependency once: a lock file's entry is more exact than the manifest's, and replaces it."""
    before = {dependency for file in change.files for dependency in _readable(file.old_path, file.old_text)}
    added: dict[Dependency, FileChange] = {}
    locked = set()
    findings = []
    for file in sorted(change.files, key=lambda file: not is_lock_file(file.path)):
        if is_test_support(file.path) and re.search(r"fixture|testdata", file.path):
            continue
        try:
            dependencies = read_dependencies(file.path, file.new_text)
        except Unreadable as error:
            findings.append(Finding("license", "unreadable", file.path, None, f"The file cannot be read: {error}"))
            continue
        for dependency in dependencies:
            if dependency not in before and (is_lock_file(file.path) or dependency.package not in locked):
                added.setdefault(dependency, file)
                if is_lock_file(file.path):
                    locked.add(dependency.package)
    return added, findings


def _is_sibling(dependency: Dependency, change: Change) -> bool:
    """Tell whether the repository defines the package itself, as a monorepo does with those it never publishes."""
    name = re.escape(dependency.name)
    declaration = re.compile(rf"""("name"\s*:\s*|\bname\s*=\s*)["']{name}["']|^module {name}$""", re.MULTILINE)
    manifests = (path for path in change.head.paths() if is_manifest(path) and not is_lock_file(path))
    return any(declaration.search(decode(change.read_head(path) or b"")) for path in manifests)


def _readable(path: str | None, text: str) -> list[Dependency]:
    try:
        return read_dependencies(path or "", text)
    except Unreadable:
        return []


def _line_of(dependency: Dependency, file: FileChange) -> int | None:
    name = re.compile(rf"(?<![\w.-]){re.escape(dependency.name.rpartition(':')[2])}(?![\w-])", re.IGNORECASE)
    lines = (*file.added_lines, *enumerate(file.new_text.split("\n"), 1))
    return next((number for number, text in lines if name.search(text)), None)
