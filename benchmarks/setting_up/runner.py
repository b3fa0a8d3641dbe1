"""The state of a played GitHub runner during one job: its folders, PATH and variables."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks.setting_up.machine import Installation, Machine, NotAvailable, version_in

_SYSTEM_PATH = ["/usr/local/bin", "/usr/local/sbin", "/usr/bin", "/usr/sbin", "/bin", "/sbin"]
# How this machine reaches its package mirrors and toolchains.
_INHERITED = re.compile(r".*(_CERTS?|_CA_BUNDLE|_PROXY|_INDEX_URL)|(SSL_CERT|COREPACK|NPM_CONFIG|RUSTUP)_\w+", re.I)
_EXPORT = re.compile(r"(?ms)^([^=<\n]+)(?:=([^\n]*)|<<([^\n]+)\n(.*?)\n\3)$")
_TIMEOUT_SECONDS = 900


class StepFailed(Exception):
    """The step would fail on a hosted runner too."""


class PlayedRunner:
    def __init__(self, root: Path, machine: Machine, origin: Path, name: str = "project") -> None:
        """Everything lives under `root`, which is the home folder. `origin` is what `actions/checkout` clones."""
        self.machine, self.origin, self.home = machine, origin, root
        self.workspace = root / "work" / name / name
        self.temp, self.tool_cache = root / "work/_temp", root / "hostedtoolcache"
        self.log = root / "job.log"
        self.added_path: list[str] = []
        """What steps added through GITHUB_PATH, the latest first."""
        self.exported: dict[str, str] = {}
        """What steps set through GITHUB_ENV."""
        self.notes: list[str] = []
        """Where this machine did something other than a hosted runner would."""
        self._image_path = [str(root / ".local/bin"), str(Path.home() / ".cargo/bin")]
        for folder in (self.workspace, self.temp, self.tool_cache):
            folder.mkdir(parents=True)

    def add_image_tools(self) -> None:
        """Puts on PATH what `ubuntu-latest` has before any step. Python comes with pipx, and Node with Yarn."""
        (sudo := self.home / ".local/bin/sudo").parent.mkdir(parents=True)
        sudo.symlink_to("/bin/true")  # No step may change this machine.
        for tool, version in (("python", "3.12"), ("node", "22"), ("go", "")):
            if self.machine.every(tool):
                programs = self.machine.nearest(tool, version).copy_to(self.home / "image" / tool)
                self._image_path.append(str(programs))
                if tool == "python":
                    self.pip_install(programs, "pip", "pipx")
                if tool == "node":
                    self.run(["npm", "install", "--global", "yarn@1"])

    def environ(self) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
        caches = self.machine.caches
        return inherited | {
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            "CI": "true",
            "GITHUB_ACTIONS": "true",
            "GITHUB_WORKSPACE": str(self.workspace),
            "RUNNER_OS": "Linux",
            "RUNNER_TEMP": str(self.temp),
            "RUNNER_TOOL_CACHE": str(self.tool_cache),
            "RUSTUP_HOME": os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup")),
            "CC": "gcc",
            "CGO_ENABLED": "1",
            "GOPROXY": os.environ.get("GOPROXY", "off"),
            "GOTOOLCHAIN": "local",
            "GOCACHE": str(caches / "go"),
            "UV_PYTHON_DOWNLOADS": "manual",
            "UV_CACHE_DIR": str(caches / "uv"),
            "PIP_CACHE_DIR": str(caches / "pip"),
            "npm_config_cache": str(caches / "npm"),
            "npm_config_audit": "false",
            "YARN_CACHE_FOLDER": str(caches / "yarn"),
            **self.exported,
            "PATH": ":".join([*self.added_path, *self._image_path, *_SYSTEM_PATH]),
        }

    def run(self, command: Sequence[str | Path], folder: Path | None = None, env: Mapping[str, str] = {}) -> str:
        """Runs a command in the job's environment and returns its output. Raises StepFailed."""
        code, output = self.attempt(command, folder, env)
        if code:
            raise StepFailed(f"exit code {code}: {output[-1500:]}")
        return output

    def attempt(
        self, command: Sequence[str | Path], folder: Path | None = None, env: Mapping[str, str] = {}
    ) -> tuple[int, str]:
        """The exit code and output of a command, which also go to the log."""
        if not (folder := folder or self.workspace).is_dir():
            raise StepFailed(f"there is no folder {folder}")
        done = subprocess.run(
            ["timeout", "--kill-after=10", str(_TIMEOUT_SECONDS), *command],
            cwd=folder,
            env=self.environ() | dict(env),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        with self.log.open("a") as log:
            log.write(f"$ {' '.join(map(str, command))}\n{done.stdout}\n")
        return done.returncode, done.stdout

    def run_script(self, script: str, shell: str | None, folder: Path, env: Mapping[str, str]) -> dict[str, str]:
        """Runs a `run:` step, takes up what it added to PATH and the variables, and returns its outputs."""
        files = {name: self.temp / name.lower() for name in ("PATH", "ENV", "OUTPUT", "STEP_SUMMARY")}
        for file in files.values():
            file.write_text("")
        (source := self.temp / "step").write_text(script)
        if re.search(r"\bsudo\b", script):
            self.notes.append("`sudo` did nothing")
        known = {None: "bash -e {0}", "bash": "bash -eo pipefail {0}", "sh": "sh -e {0}", "python": "python {0}"}
        command = known.get(shell, shell or "").replace("{0}", str(source)).split()
        self.run(command, folder, {**env, **{f"GITHUB_{name}": str(file) for name, file in files.items()}})
        self.added_path[:0] = reversed(files["PATH"].read_text().splitlines())
        self.exported |= _assignments(files["ENV"])
        return _assignments(files["OUTPUT"])

    def set_up(self, tool: str, wanted: str = "") -> Path:
        """Puts a tool in the tool cache and on PATH, and returns its folder of programs."""
        if tool == "python" and not re.match(r"[\d>=~^]|$", wanted):
            raise NotAvailable(f"there is no {wanted}")
        found = self.machine.nearest(tool, wanted)
        self._note_other_version(found, wanted)
        programs = found.copy_to(self.tool_cache / tool / found.number / "x64")
        self.added_path.insert(0, str(programs))
        return programs

    def pip_install(self, programs: Path, *packages: str) -> None:
        uv = self.machine.nearest("uv").prefix / "bin/uv"
        self.run([uv, "pip", "install", "--quiet", "--no-config", "--python", programs / "python", *packages])

    def _note_other_version(self, found: Installation, wanted: str) -> None:
        release = version_in(wanted)[:2]
        if found.version[: len(release)] != release:
            self.notes.append(f"{found.tool} {found.number} for {wanted}")


def _assignments(file: Path) -> dict[str, str]:
    return {name: value or block for name, value, _, block in _EXPORT.findall(file.read_text())}
