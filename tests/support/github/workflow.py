"""Plays the Actions runner for one job: the checkout, the step's variables, and what it makes of the output."""

import io
import itertools
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass

from agent.action.main import main
from tests.support.github.hub import WRITE_ALL

COMMAND = [sys.executable, "-I", "-m", "agent.action"]


@dataclass
class Step:
    exit_code: int
    log: str
    outputs: dict
    summary: str

    @property
    def commands(self):
        return obeyed(self.log)

    def said(self, level):
        return "\n".join(line.split("::", 2)[2] for line in self.commands if line.startswith(f"::{level}"))


def obeyed(log):
    """The lines that the runner takes for commands."""
    commands, resume = [], None
    for line in log.splitlines():
        if resume:
            resume = None if line.strip() == resume else resume
        elif line.strip().startswith("::stop-commands::"):
            resume = f"::{line.strip().removeprefix('::stop-commands::')}::"
        elif line.strip().startswith("::") or "##[" in line:
            commands.append(line.strip())
    assert resume is None, "Commands stay off for the steps that follow."
    return commands


class Job:
    """A fresh runner with a shallow checkout of `ref`."""

    def __init__(self, server, parent, event, *, permissions=WRITE_ALL, run_id=1, ref="main"):
        self.root = next(path for n in itertools.count() if not (path := parent / f"runner-{n}").exists())
        self.workspace, self.temp = self.root / "work", self.root / "temp"
        self.result_folder = self.temp / "darner"
        self.temp.mkdir(parents=True)
        name, payload = event
        (self.temp / "event.json").write_text(json.dumps(payload))
        variables = server.environ(permissions)
        self.token = variables.pop("GITHUB_TOKEN")
        self.variables = variables | {
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": str(self.temp / "event.json"),
            "GITHUB_OUTPUT": str(self.temp / "output"),
            "GITHUB_STEP_SUMMARY": str(self.temp / "summary"),
            "GITHUB_RUN_ID": str(run_id),
            "GITHUB_WORKSPACE": str(self.workspace),
            "RUNNER_TEMP": str(self.temp),
            "INPUT_GITHUB_TOKEN": self.token,
        }
        source = f"file://{server.hub.git_dir}"
        subprocess.run(["git", "clone", "--quiet", "--depth=1", "--branch", ref, source, self.workspace], check=True)
        subprocess.run(["git", "-C", self.workspace, "remote", "set-url", "origin", server.hub.web], check=True)

    def environ(self, env=None, **inputs):
        given = {f"INPUT_{name.upper()}": str(value) for name, value in inputs.items()}
        return os.environ | {"DARNER_DEBUG": ""} | self.variables | given | (env or {})

    def run(self, env=None, **inputs):
        """Runs the step in this process, which is quicker."""
        log = io.StringIO()
        return self._step(main(self.environ(env, **inputs), log), log.getvalue())

    def start(self, env=None, **inputs):
        """Starts the step as the container does. `wait` ends it."""
        environ = self.environ(env, **inputs)
        return subprocess.Popen(COMMAND, cwd=self.workspace, env=environ, stdout=subprocess.PIPE, text=True)

    def wait(self, process):
        log, _ = process.communicate()
        return self._step(process.returncode, log)

    def _step(self, exit_code, log):
        assert "Traceback (most recent call last)" not in log, log
        assert self.token not in log
        written = (self.temp / "output").read_text()
        outputs = {name: value for name, _, value in re.findall(r"(?ms)^(\w+)<<(\w+)\n(.*?)\n\2$", written)}
        return Step(exit_code, log, outputs, (self.temp / "summary").read_text())
