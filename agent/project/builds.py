"""The build: what must be made from the source again in each tree, or its tests would see another tree's code."""

import posixpath
import re
import shlex

from agent.project.ci_job import CiJob, ShellCommand, from_folder, in_folder, tasks_for
from agent.project.files import ProjectFiles, below, manifest
from agent.project.manifests import package_manager, usual_commands
from agent.project.recipe import BuildStep, Origin
from agent.testing.runners.base import Folder
from agent.testing.suites import Suite
from gates.commands.programs import Purpose
from gates.manifests import package_scripts, strings_in, table_at, text_at
from gates.paths import is_test_file

# Elsewhere the test runner compiles what it needs. Python's extensions are rebuilt by `testing.extensions`.
BUILT_APART = frozenset({"javascript", "c"})
_IMPORT = re.compile(r"""(?:\bfrom|\brequire\(|\bimport\(?)\s*['"]([^'"\n]+)['"]""")
_MOST_TESTS_READ = 12
_TASK_GRAPHS = {"turbo.json": "npx --no-install turbo run build", "nx.json": "npx --no-install nx run-many -t build"}


def is_repeated_build(command: ShellCommand, job: CiJob) -> bool:
    """Tell whether a command that comes before a job's tests builds what they use."""
    if Purpose.BUILD not in command.purposes or command.purposes & {Purpose.INSTALL, Purpose.PUBLISH, Purpose.TEST}:
        return False
    ecosystems = {leaf.program.ecosystem for leaf in command.leaves if leaf.purpose is Purpose.BUILD} - {""}
    return command.is_portable and (ecosystems or job.ecosystems) <= BUILT_APART


def job_build(job: CiJob) -> list[BuildStep]:
    """Return the builds that a job runs before its tests."""
    if not job.test_commands:
        return []
    lines = []
    for command in job.commands[: job.commands.index(job.test_commands[0])]:
        if is_repeated_build(command, job):
            is_mixed = Purpose.CHECK in command.purposes
            parts = tasks_for(Purpose.BUILD, command.leaves) if is_mixed else [(command.folder, command.text)]
            lines += [_line(text, folder, command) for folder, text in parts]
    return [BuildStep(line, job.origin) for line in dict.fromkeys(lines)]


def manifest_build(suite: Suite, files: ProjectFiles, *, is_used: bool = False) -> list[BuildStep]:
    """Return the build that a suite needs and does not run itself, by the manifests of its folder.

    `is_used` says that the tests are known to use a build, as when CI downloads one for them.
    """
    folder, package = suite.folder, below(files.root, suite.folder)
    leaves = files.follow(suite.command, folder)
    if any(leaf.purpose is Purpose.BUILD for leaf in leaves):
        return []
    if suite.ecosystem == "c":
        path = posixpath.normpath(f"{folder}/CMakeLists.txt")
        command = usual_commands(files.root, path).build
        return [BuildStep(in_folder(command, folder), Origin("manifest", path))] if command else []
    if "package.json" in package.files and (graph := _graph_that_builds_first(files.root)):
        # Its packages' own test scripts are run here, and they expect their siblings to be built.
        return [BuildStep(_TASK_GRAPHS[graph], Origin("manifest", graph))]
    if "package.json" in package.files and (shared := _workspace_build(folder, files)):
        return shared
    if "package.json" not in package.files or not (is_used or _imports_built_files(package)):
        return []
    scripts = package_scripts(manifest(package, "package.json"))
    tool = package_manager(package, files.root)
    path = posixpath.normpath(f"{folder}/package.json")
    offered = [usual_commands(files.root, path).build, *(f"{tool} run {name}" for name in ("compile", "prepare"))]
    for command in offered:
        if command.rpartition(" ")[2] in scripts:
            leaves = files.follow(command, folder)
            parts = tasks_for(Purpose.BUILD, leaves)
            if parts:
                whole = parts if any(leaf.purpose is Purpose.CHECK for leaf in leaves) else [(folder, command)]
                return [BuildStep(in_folder(text, place), Origin("manifest", path)) for place, text in whole]
    return []


def _workspace_build(folder: str, files: ProjectFiles) -> list[BuildStep]:
    """Return what the workspace's own `test` script builds before it gets to the tests of the package in `folder`."""
    if folder == "." or not (command := usual_commands(files.root, "package.json").test):
        return []
    leaves = files.follow(command, ".")
    own = (index for index, leaf in enumerate(leaves) if leaf.purpose is Purpose.TEST and leaf.folder == folder)
    end = next(own, 0)
    parts = tasks_for(Purpose.BUILD, [*leaves[:end], *(leaf for leaf in leaves[end:] if leaf.purpose is Purpose.TEST)])
    return [BuildStep(in_folder(text, place), Origin("manifest", "package.json")) for place, text in parts]


def _graph_that_builds_first(root: Folder) -> str | None:
    """Return the configuration of turbo or nx, if it makes the task `test` wait for builds."""
    for name in _TASK_GRAPHS:
        tasks = (table_at(manifest(root, name), key, "test") for key in ("tasks", "pipeline", "targetDefaults"))
        if any({"build", "^build"} & set(strings_in(task.get("dependsOn"))) for task in tasks):
            return name
    return None


def _line(text: str, folder: str, command: ShellCommand) -> str:
    named = {name: value for name, value in command.variables.items() if re.search(rf"\$\{{?{name}\b", text)}
    lines = [f"{name}={shlex.quote(value)}" for name, value in named.items() if "$" not in value]
    line = from_folder(" && ".join([*lines, *(command.exports if "$" in text else ()), text]), folder)
    if folder == ".":
        return line
    # An out-of-source build starts in a folder that the job made.
    return f"mkdir -p {shlex.quote(folder)} && {in_folder(line, folder)}"


def _imports_built_files(package: Folder) -> bool:
    """Tell whether the tests import a folder that is not in the tree, or a package whose entry point is not."""
    tests = [path for path in sorted(package.files) if is_test_file(path) and re.search(r"\.[cm]?[jt]sx?$", path)]
    sample = tests[:: len(tests) // _MOST_TESTS_READ + 1]
    data = manifest(package, "package.json")
    entry = text_at(data, "main") or text_at(data, "exports") or text_at(data, "module")
    top = {path.partition("/")[0] for path in package.files}
    for test in sample:
        for name in _IMPORT.findall(package.text(test)):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(test), name)) if name.startswith(".") else ""
            if entry and (path == "." or name == text_at(data, "name")):
                path = posixpath.normpath(entry)
            first, _, rest = path.partition("/")
            if first in ("dist", "build", "lib", "out") and first not in top and (rest or f"{first}.js" not in top):
                return True
    return False
