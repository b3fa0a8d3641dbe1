"""The commands that usually build and test a project of each kind, read from one manifest."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass

from agent.project.files import below, manifest
from agent.testing.runners.base import Folder
from gates.commands.wrappers.node_workspaces import MANAGER_BY_LOCK_FILE
from gates.manifests import package_scripts, table_at, text_at


@dataclass(frozen=True)
class UsualCommands:
    """Each runs in the manifest's folder, and is empty if the manifest implies none."""

    build: str = ""
    test: str = ""


def usual_commands(root: Folder, path: str) -> UsualCommands:
    """Return what builds and tests the project of the manifest at `path`."""
    name = posixpath.basename(path)
    reader = _dotnet if name.endswith((".csproj", ".sln")) else _READERS.get(name)
    return reader(below(root, posixpath.dirname(path) or "."), name, root) if reader else UsualCommands()


def package_manager(folder: Folder, root: Folder) -> str:
    """Return npm, pnpm, yarn or bun, by the package's lock file or that of its workspace."""
    for place in (folder, root):
        declared = text_at(manifest(place, "package.json"), "packageManager").partition("@")[0]
        if declared in ("npm", *MANAGER_BY_LOCK_FILE.values()):
            return declared
        if locked := next((tool for lock, tool in MANAGER_BY_LOCK_FILE.items() if lock in place.files), None):
            return locked
    return "pnpm" if "pnpm-workspace.yaml" in root.files else "npm"


def _python(folder: Folder, name: str, root: Folder) -> UsualCommands:
    text, nearby = folder.text(name), folder.files | root.files
    if name != "pyproject.toml" and not re.search(r"\bname *=", text):
        return UsualCommands()
    if "manage.py" in nearby and "pytest" not in text:
        return UsualCommands(test="python manage.py test")
    if "pytest" in text or any(posixpath.basename(path) in ("conftest.py", "pytest.ini") for path in folder.files):
        return UsualCommands(test="pytest")
    if scripts := sorted(path for path in folder.files if posixpath.basename(path) == "runtests.py"):
        return UsualCommands(test=f"python {scripts[0]}")
    return UsualCommands(test="tox" if "tox.ini" in nearby else "")


def _node(folder: Folder, name: str, root: Folder) -> UsualCommands:
    scripts, tool = package_scripts(manifest(folder, name)), package_manager(folder, root)
    usable = [task for task, body in scripts.items() if "no test specified" not in body]
    return UsualCommands(*(f"{tool} run {task}" if task in usable else "" for task in ("build", "test")))


def _deno(folder: Folder, name: str, root: Folder) -> UsualCommands:
    has_task = "test" in table_at(manifest(folder, name), "tasks")
    return UsualCommands(test="deno task test" if has_task else "deno test --allow-all")


def _maven(folder: Folder, name: str, root: Folder) -> UsualCommands:
    tool = "./mvnw" if "mvnw" in folder.files | root.files else "mvn"
    return UsualCommands(f"{tool} compile", f"{tool} test")


def _gradle(folder: Folder, name: str, root: Folder) -> UsualCommands:
    tool = "./gradlew" if "gradlew" in folder.files | root.files else "gradle"
    return UsualCommands(f"{tool} assemble", f"{tool} test")


def _dotnet(folder: Folder, name: str, root: Folder) -> UsualCommands:
    return UsualCommands("dotnet build", "dotnet test")


def _bundler(folder: Folder, name: str, root: Folder) -> UsualCommands:
    uses_rspec = "rspec" in folder.text(name) or ".rspec" in folder.files
    return UsualCommands(test="bundle exec rspec" if uses_rspec else "bundle exec rake test")


def _composer(folder: Folder, name: str, root: Folder) -> UsualCommands:
    data = manifest(folder, name)
    requires = " ".join((*table_at(data, "require"), *table_at(data, "require-dev")))
    return UsualCommands(test="vendor/bin/phpunit" if "phpunit" in requires else "")


def _cmake(folder: Folder, name: str, root: Folder) -> UsualCommands:
    if not re.search(r"(?im)^[ \t]*project\s*\(", folder.text(name)):
        return UsualCommands()
    return UsualCommands("cmake -B build && cmake --build build", "ctest --test-dir build")


def _make(folder: Folder, name: str, root: Folder) -> UsualCommands:
    targets = (re.search(rf"(?m)^({names}) *:", folder.text(name)) for names in ("all|build", "test|tests|check"))
    return UsualCommands(*(f"make {target[1]}" if target else "" for target in targets))


_READERS: dict[str, Callable[[Folder, str, Folder], UsualCommands]] = {
    "pyproject.toml": _python,
    "setup.cfg": _python,
    "setup.py": _python,
    "package.json": _node,
    "deno.json": _deno,
    "deno.jsonc": _deno,
    "go.mod": lambda *_: UsualCommands("go build ./...", "go test ./..."),
    "Cargo.toml": lambda *_: UsualCommands("cargo build", "cargo test"),
    "pom.xml": _maven,
    "build.gradle": _gradle,
    "build.gradle.kts": _gradle,
    "Gemfile": _bundler,
    "composer.json": _composer,
    "CMakeLists.txt": _cmake,
    "Makefile": _make,
}
