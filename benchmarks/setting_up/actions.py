"""Plays the usual setup actions with this machine's toolchains, leaving each where the real action would."""

import json
import platform
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from benchmarks.setting_up.machine import NotAvailable
from benchmarks.setting_up.runner import PlayedRunner, StepFailed

Inputs = Mapping[str, str]
_MISSING_GEM = re.compile(r"Could not find gem '([\w.-]+)(?: \(([^)]*)\))?")
_MAX_MISSING_GEMS = 20


def checkout(runner: PlayedRunner, inputs: Inputs) -> None:
    if inputs.get("repository"):
        raise NotAvailable(f"{inputs['repository']} cannot be cloned")
    depth = inputs.get("fetch-depth", "1")
    shallow = [] if depth == "0" else [f"--depth={depth}", "--no-tags"]
    target = runner.workspace / inputs.get("path", ".")
    if not (target / ".git").exists():
        runner.run(["git", "clone", "--quiet", *shallow, f"file://{runner.origin}", target])
    if inputs.get("submodules", "false") != "false" and (target / ".gitmodules").exists():
        raise NotAvailable("submodules cannot be cloned")


def python(runner: PlayedRunner, inputs: Inputs) -> None:
    wanted = _version(runner, inputs, "python", ".python-version")
    programs = runner.set_up("python", wanted)
    runner.pip_install(programs, "pip")
    runner.exported |= {"pythonLocation": str(programs.parent), "LD_LIBRARY_PATH": str(programs.parent / "lib")}


def uv(runner: PlayedRunner, inputs: Inputs) -> None:
    runner.set_up("uv")
    downloads = runner.temp / "uv-python-dir"
    for each in runner.machine.every("python"):
        if each.version >= (3, 9):
            each.copy_to(downloads / f"cpython-{each.number}-linux-{platform.machine()}-gnu")
    runner.exported["UV_PYTHON_INSTALL_DIR"] = str(downloads)
    if version := inputs.get("python-version"):
        runner.exported["UV_PYTHON"] = version
    if inputs.get("activate-environment") == "true":
        runner.run(["uv", "venv"])
        runner.exported["VIRTUAL_ENV"] = str(runner.workspace / ".venv")
        runner.added_path.insert(0, str(runner.workspace / ".venv/bin"))


def poetry(runner: PlayedRunner, inputs: Inputs) -> None:
    version = inputs.get("version", "latest")
    runner.run(["pipx", "install", "poetry" if version == "latest" else f"poetry=={version}"])
    for setting, usual in (("create", "true"), ("in-project", "false")):
        runner.run(["poetry", "config", f"virtualenvs.{setting}", inputs.get(f"virtualenvs-{setting}", usual)])
    runner.exported["VENV"] = ".venv/bin/activate"


def pipx_tool(name: str) -> Callable[[PlayedRunner, Inputs], None]:
    def install(runner: PlayedRunner, inputs: Inputs) -> None:
        if "python-version" in inputs:
            python(runner, inputs)
        runner.run(["pipx", "install", name])

    return install


def node(runner: PlayedRunner, inputs: Inputs) -> None:
    runner.set_up("node", _version(runner, inputs, "node"))


def pnpm(runner: PlayedRunner, inputs: Inputs) -> None:
    _install_pnpm(runner, inputs)
    if inputs.get("run_install", "false") not in ("false", "null"):
        runner.run(["pnpm", "install"])


def pnpm_with_runtime(runner: PlayedRunner, inputs: Inputs) -> None:
    tool, _, version = inputs.get("runtime", "node").partition("@")
    runner.set_up(tool, version)
    _install_pnpm(runner, inputs)
    if inputs.get("install") != "false":
        runner.run(["pnpm", "install"])


def _install_pnpm(runner: PlayedRunner, inputs: Inputs) -> None:
    manifest = runner.workspace / inputs.get("package_json_file", "package.json")
    declared = json.loads(manifest.read_text()).get("packageManager", "") if manifest.exists() else ""
    if not (version := inputs.get("version") or declared.removeprefix("pnpm@").partition("+")[0]):
        raise StepFailed("No pnpm version is specified.")
    folder = runner.home / "setup-pnpm"
    runner.run(["npm", "install", "--prefix", folder, f"pnpm@{version}"], runner.temp)
    runner.exported["PNPM_HOME"] = str(folder / "node_modules/.bin")
    runner.exported["pnpm_config_store_dir"] = str(runner.machine.caches / "pnpm")
    runner.exported["npm_config_store_dir"] = str(runner.machine.caches / "pnpm")
    runner.added_path.insert(0, runner.exported["PNPM_HOME"])


def go(runner: PlayedRunner, inputs: Inputs) -> None:
    runner.set_up("go", inputs.get("go-version", ""))
    runner.added_path.insert(0, str(runner.home / "go/bin"))


def rust(runner: PlayedRunner, inputs: Inputs) -> None:
    runner.notes.append(runner.run(["rustc", "--version"], runner.temp).strip())


def ruby(runner: PlayedRunner, inputs: Inputs) -> None:
    """Uses the system's Ruby and gems. A gem that it lacks, mostly a linter, becomes an empty one."""
    runner.notes.append("the system's Ruby and gems")
    if inputs.get("bundler-cache") != "true":
        return
    folder = runner.workspace / inputs.get("working-directory", ".")
    for _ in range(_MAX_MISSING_GEMS):
        code, output = runner.attempt(["bundle", "install", "--local"], folder)
        if not code:
            return
        if not (missing := _MISSING_GEM.search(" ".join(output.split()))):
            break
        _install_empty_gem(runner, missing[1], missing[2] or "")
    raise NotAvailable("the Gemfile cannot be satisfied")


def _install_empty_gem(runner: PlayedRunner, name: str, requirement: str) -> None:
    bound = re.search(r"(?:~>|>=|(?<![<!])=) ([\d.]+)", requirement)
    version = bound[1] if bound else "0.1" if "<" in requirement else "99"
    fields = f"s.name = '{name}'; s.version = '{version}'; s.summary = 'empty'; s.authors = ['none']"
    (runner.temp / "empty.gemspec").write_text(f"Gem::Specification.new {{ |s| {fields} }}")
    runner.run(["gem", "build", "empty.gemspec", "--output", "empty.gem"], runner.temp)
    runner.run(["gem", "install", "--local", "--user-install", "empty.gem"], runner.temp)
    runner.notes.append(f"an empty gem for {name}")


def plain_tool(name: str) -> Callable[[PlayedRunner, Inputs], None]:
    def set_up(runner: PlayedRunner, inputs: Inputs) -> None:
        runner.set_up(name, inputs.get(f"{name}-version", ""))

    return set_up


def download_artifact(runner: PlayedRunner, inputs: Inputs) -> None:
    raise StepFailed("No job of this workflow has uploaded an artifact.")


def nothing(runner: PlayedRunner, inputs: Inputs) -> None:
    """For actions that leave nothing which a later step needs, such as a cache that misses."""


def _version(runner: PlayedRunner, inputs: Inputs, tool: str, usual_file: str = "") -> str:
    """Of several versions, the last is the one on PATH."""
    if given := inputs.get(f"{tool}-version", "").split():
        return given[-1]
    file: Path = runner.workspace / inputs.get(f"{tool}-version-file", usual_file)
    return file.read_text().strip() if file.is_file() and file.suffix not in (".toml", ".json") else ""


ACTIONS: dict[str, Callable[[PlayedRunner, Inputs], None]] = {
    "actions/checkout": checkout,
    "actions/setup-python": python,
    "astral-sh/setup-uv": uv,
    "hynek/setup-cached-uv": uv,
    "snok/install-poetry": poetry,
    "abatilo/actions-poetry": pipx_tool("poetry"),
    "pdm-project/setup-pdm": pipx_tool("pdm"),
    "pypa/hatch": pipx_tool("hatch"),
    "wntrblm/nox": pipx_tool("nox"),
    "actions/setup-node": node,
    "pnpm/action-setup": pnpm,
    "pnpm/setup": pnpm_with_runtime,
    "oven-sh/setup-bun": plain_tool("bun"),
    "denoland/setup-deno": plain_tool("deno"),
    "actions/setup-go": go,
    "dtolnay/rust-toolchain": rust,
    "actions-rs/toolchain": rust,
    "actions-rust-lang/setup-rust-toolchain": rust,
    "ruby/setup-ruby": ruby,
    "actions/download-artifact": download_artifact,
    "actions/upload-artifact": nothing,
    "actions/cache": nothing,
    "actions/cache/restore": nothing,
    "swatinem/rust-cache": nothing,
    "step-security/harden-runner": nothing,
}
