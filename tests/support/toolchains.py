"""Other languages' tools, for tests that run them for real. Each function skips the test if its tool cannot be had."""

import fcntl
import hashlib
import json
import shutil
import subprocess
import sys

import pytest

from tests.support.shared import ROOT

NODE_PACKAGES = {"jest": "30.5.2", "typescript": "5.9.3", "vitest": "4.1.12"}
NODE_MANAGERS = {"pnpm": "10.33.0", "yarn": "1.22.22"}
PYTHON_MANAGERS = "poetry==2.*\npip-tools==7.*\n"
# Too many files to copy for each test, so these are linked.
RUNNER_PACKAGES = {
    "@playwright/test": "1.66.1",
    "ava": "7.0.0",
    "borp": "0.21.0",
    "c8": "12.0.0",
    "mocha": "12.0.3",
    "tap": "21.8.0",
    "tape": "5.11.0",
    "tsx": "4.23.16",
}


def require(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not on PATH")


def node_modules(packages=NODE_PACKAGES):
    """A folder with the packages in it, installed once into .cache/."""
    require("node", "npm")
    manifest = json.dumps({"private": True, "dependencies": packages})
    command = ["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund"]
    return _installed_once("node", "package.json", manifest, command) / "node_modules"


def package_manager(program):
    """Return the folder of a package manager that the machine need not have, to be put on PATH."""
    if program in ("pnpm", "yarn"):
        return node_modules(NODE_MANAGERS).resolve() / ".bin"
    require("uv")
    command = [
        "sh",
        "-c",
        f"uv venv --clear -p {sys.executable} env && uv pip install -p env -r requirements.txt",
    ]
    return _installed_once("python", "requirements.txt", PYTHON_MANAGERS, command).resolve() / "env/bin"


def _installed_once(language, name, manifest, command):
    folder = ROOT / ".cache" / f"{language}-{hashlib.sha256(manifest.encode()).hexdigest()[:8]}"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "installed").exists():
            (folder / name).write_text(manifest)
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
            if done.returncode:
                pytest.skip(f"{manifest} could not be installed: {done.stderr[-300:]}")
            (folder / "installed").touch()
    return folder


def install_node_modules(folder):
    """Gives a project what `npm install` would, by hard links where possible. Its .gitignore must list them."""
    source, target = node_modules(), folder / "node_modules"
    if subprocess.run(["cp", "-al", source, target], capture_output=True).returncode:
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(source, target, symlinks=True)


def link_runners(folder):
    """Gives a project RUNNER_PACKAGES, and returns the settings that show them to the sandbox."""
    source = node_modules(RUNNER_PACKAGES).resolve()
    (folder / "node_modules").mkdir()
    for name in (".bin", *{name.partition("/")[0] for name in RUNNER_PACKAGES}):
        (folder / "node_modules" / name).symlink_to(source / name)
    return {"sandbox_mounts": [str(source)]}
