"""Finds the packages of a JavaScript workspace, and follows the tools that run a script in each."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from gates.commands.shell import ShellArguments, unquote
from gates.commands.wrappers.base import Sources, TaskBody, WrapperUse, folder_of, join, relative, upwards
from gates.manifests import package_scripts, strings_in, table_at, text_at

MANAGER_BY_LOCK_FILE = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_EVERY_PACKAGE = ("-r", "--recursive", "--workspaces", "-ws", "--ws")
_MAX_PACKAGES = 500


@dataclass(frozen=True)
class WorkspacePackage:
    name: str
    folder: str
    dependencies: frozenset[str]
    scripts: frozenset[str]


def manager_of(folder: str, sources: Sources) -> str:
    """The package manager that a folder's project uses."""
    for each in upwards(folder):
        declared = text_at(sources.table(join(each, "package.json")), "packageManager").partition("@")[0]
        if declared in ("npm", *MANAGER_BY_LOCK_FILE.values()):
            return declared
        if lock := sources.first(each, [*MANAGER_BY_LOCK_FILE, "package-lock.json"]):
            return MANAGER_BY_LOCK_FILE.get(lock.rpartition("/")[2], "npm")
    return "npm"


def chosen_packages(manager: str, options: ShellArguments, folder: str, sources: Sources) -> list[str] | None:
    """The folders in which a manager's options make it run a script. None if they choose no packages."""
    selectors = options.values_of("--filter", "-F", "--filter-prod", "--include")
    selectors += [f"!{name}" for name in options.values_of("--exclude")]
    if manager == "npm":
        selectors = options.values_of("--workspace", "-w")
    if options.operands[:1] == ("workspace",):
        selectors = [unquote(word) for word in options.operands[1:2]]
    if not selectors and not options.has(*_EVERY_PACKAGE) and not {"workspaces", "recursive"} & set(options.operands):
        return None
    return [package.folder for package in _selected(_packages(folder, sources), selectors, folder)]


def monorepo_task(use: WrapperUse) -> list[TaskBody]:
    """`turbo run test`, `lerna run test` and `nx run-many -t test`."""
    options, passed = use.split()
    names = [name for word in options.operands if word not in ("run", "run-many") for name in unquote(word).split(",")]
    names += options.values_of("--target", "--targets")
    if use.tool != "turbo" and options.operands[:1] not in (("run",), ("run-many",)):
        return []
    packages = _packages(use.folder, use.sources)
    selectors = [
        *options.values_of("--filter", "-F", "--scope"),
        *(f"!{each}" for each in options.values_of("--ignore")),
    ]
    chosen = _selected(packages, selectors, use.folder)
    path = use.sources.nearest(use.folder, [f"{use.tool}.json", f"{use.tool}.jsonc"]) or ""
    config = use.sources.table(path)
    rules = table_at(config, "tasks") or table_at(config, "pipeline") or table_at(config, "targetDefaults")
    manager = manager_of(use.folder, use.sources)
    bodies = []
    for package, name in _in_order([(package, name) for name in names for package in chosen], packages, rules):
        arguments = ["--"] * (manager == "npm") + list(passed) if passed and name in names else []
        command = " ".join([manager, "run", shlex.quote(name), *arguments])
        # nx also has targets that plugins define, and turbo has tasks of the root.
        is_exact = use.tool != "nx" and f"//#{name}" not in rules
        bodies.append(TaskBody(use.running(name, path), command, package.folder, is_exact=is_exact))
    return bodies


def _in_order(
    wanted: Sequence[tuple[WorkspacePackage, str]], packages: Sequence[WorkspacePackage], rules: dict[str, object]
) -> Iterator[tuple[WorkspacePackage, str]]:
    """Each task after those that its `dependsOn` names."""
    seen = set()
    pending = [(package, name, False) for package, name in reversed(wanted)]
    while pending:
        package, name, is_ready = pending.pop()
        if is_ready and name in package.scripts:
            yield package, name
        if is_ready or (package.folder, name) in seen:
            continue
        seen.add((package.folder, name))
        pending.append((package, name, True))
        rule = table_at(rules, f"{package.name}#{name}") or table_at(rules, name)
        for needed in reversed(strings_in(rule.get("dependsOn"))):
            owner, _, task = needed.lstrip("^").rpartition("#")
            owners = package.dependencies if needed.startswith("^") else {owner or package.name}
            pending += [(other, task, False) for other in reversed(packages) if other.name in owners]


def _packages(folder: str, sources: Sources) -> list[WorkspacePackage]:
    """The packages of the workspace around a folder, each after those that it depends on."""
    root, patterns = next(((each, found) for each in upwards(folder) if (found := _patterns(each, sources))), (".", []))
    folders = sorted(folder_of(path) for path in sources.files if f"/{path}".endswith("/package.json"))
    members = [each for each in folders if each != root and _is_member(relative(each, root), patterns)]
    waiting = [_package(each, sources) for each in members] if len(members) <= _MAX_PACKAGES else []
    ordered: list[WorkspacePackage] = []
    while waiting:
        names = {package.name for package in waiting}
        ready = [package for package in waiting if not package.dependencies & names] or waiting[:1]
        ordered += ready
        waiting = [package for package in waiting if package not in ready]
    return ordered


def _patterns(folder: str, sources: Sources) -> list[str]:
    declared = sources.table(join(folder, "package.json")).get("workspaces")
    lists = (
        sources.table(join(folder, "pnpm-workspace.yaml")).get("packages"),
        table_at(declared).get("packages", declared),
        sources.table(join(folder, "lerna.json")).get("packages"),
    )
    # Not `strings_in`: YAML's aliases can make a few lines stand for billions of values.
    return next(([each for each in found if isinstance(each, str)] for found in lists if isinstance(found, list)), [])


def _is_member(folder: str, patterns: Sequence[str]) -> bool:
    matching = [pattern for pattern in patterns if _matches_folder(folder, pattern.removeprefix("!"))]
    return bool(matching) and "node_modules" not in folder and not any(each.startswith("!") for each in matching)


def _matches_folder(folder: str, pattern: str) -> bool:
    pattern = join(pattern)
    if "**" in pattern:
        return any(fnmatchcase(folder, each) for each in (pattern, pattern.replace("**/", "").removesuffix("/**")))
    return fnmatchcase(folder, pattern) and folder.count("/") == pattern.count("/")


def _package(folder: str, sources: Sources) -> WorkspacePackage:
    manifest = sources.table(join(folder, "package.json"))
    needed = {
        name for key in ("dependencies", "devDependencies", "peerDependencies") for name in table_at(manifest, key)
    }
    name = text_at(manifest, "name") or folder
    return WorkspacePackage(name, folder, frozenset(needed), frozenset(package_scripts(manifest)))


def _selected(packages: list[WorkspacePackage], selectors: Sequence[str], folder: str) -> list[WorkspacePackage]:
    """Empty if a selector asks what only git or the manager knows, such as `[origin/main]`."""
    if any(re.search(r"[\[$]|^!?\.\.\.", selector) for selector in selectors):
        return []
    wanted = [selector for selector in selectors if not selector.startswith("!")]
    chosen = {name for selector in wanted or ["*"] for name in _named(packages, selector, folder)}
    unwanted = {name for each in selectors if each.startswith("!") for name in _named(packages, each[1:], folder)}
    return [package for package in packages if package.name in chosen - unwanted]


def _named(packages: list[WorkspacePackage], selector: str, folder: str) -> set[str]:
    """The packages that a selector names: by name or folder, and with `...` also what they depend on."""
    pattern = selector.removesuffix("...").removesuffix("^").strip("{}")
    names = {
        package.name
        for package in packages
        if any(fnmatchcase(name, pattern) for name in (package.name, package.name.rpartition("/")[2]))
        or any(_matches_folder(relative(package.folder, folder), each) for each in (pattern, f"{pattern}/*"))
    }
    own = set(names)
    for package in reversed(packages) if selector.endswith("...") else ():
        names |= package.dependencies if package.name in names else set()
    return names - own if selector.endswith("^...") else names
