"""Go modules, crates and the JVM's libraries. Darner fetches none: a tree gets what the job's caches hold."""

import shlex

from agent.install.declarations import Wanted
from agent.install.installer import FetchSandbox, TreeEnvironment, cannot_install

# What resolves a tree's packages from the caches and builds nothing, and what fills those caches.
_COMMANDS = {
    "go": ("go list -deps -test ./... >/dev/null", "go mod download"),
    "cargo": ("cargo tree --offline --workspace >/dev/null", "cargo fetch"),
}
_NOT_FOUND = 127
_JVM_CACHES = '"$HOME/.m2/repository/"{path} "${{GRADLE_USER_HOME:-$HOME/.gradle}}/caches/modules-2/files-2.1/"{name}'


def cached_environment(box: FetchSandbox, wanted: Wanted) -> TreeEnvironment:
    """Find out whether the caches hold the versions that a tree asks for."""
    if wanted.ecosystem == "maven":
        absent, said, filling = _absent_from_the_jvm(box, wanted), "", "the build"
    else:
        resolving, filling = _COMMANDS[wanted.ecosystem]
        done = box.attempt(resolving, folder=wanted.folder)
        # A failure that names none of the packages is the code's, and the tests will report it.
        is_blamed = (name for name in wanted.changed if name in done.output or done.exit_code == _NOT_FOUND)
        absent, said, filling = set(is_blamed) if done.exit_code else set(), f"\n{box.said(done)}", f"`{filling}`"
    if absent:
        advice = f"Darner uses only what the job's caches hold. Run {filling} on this commit before Darner's step."
        return cannot_install(wanted.described(absent), advice + said)
    removed = [f"{name} removed" for name in sorted(wanted.removed)]
    return TreeEnvironment(versions=wanted.described(wanted.changed - wanted.removed) + removed)


def _absent_from_the_jvm(box: FetchSandbox, wanted: Wanted) -> set[str]:
    lines = []
    for each in wanted.direct:
        if each.name in wanted.changed and (version := each.dependency.version):
            group, _, artifact = each.name.partition(":")
            path, name = (shlex.quote(f"{start}/{artifact}/{version}") for start in (group.replace(".", "/"), group))
            places = _JVM_CACHES.format(path=path, name=name)
            # Maven leaves a folder behind for a download that failed.
            lines.append(f"find {places} -name '*.pom' 2>/dev/null | grep -q . || echo {shlex.quote(each.name)}")
    return set(box.run("\n".join(lines) or ":").split())
