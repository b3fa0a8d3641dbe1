"""Plays a hosted runner for one job: its folders, its earlier steps, and the `docker run` of a Docker action."""

import json
import os
import re
import subprocess
import time

from agent.config.yamlfile import read_yaml
from agent.sandbox.container.runner import translate
from tests.support.github.hub import WRITE_ALL
from tests.support.github.workflow import Step
from tests.support.shared import ROOT

RUNNER_UID = 1001


class RunnerJob:
    def __init__(self, folder, name="project"):
        self.folder = folder
        self.workspace = folder / "work" / name / name
        self.temp = folder / "work/_temp"
        self.file_commands = self.temp / "_runner_file_commands"
        self.mounts = {
            str(self.workspace): "/github/workspace",
            str(self.temp): "/github/runner_temp",
            str(self.temp / "_github_home"): "/github/home",
            str(self.temp / "_github_workflow"): "/github/workflow",
            str(self.file_commands): "/github/file_commands",
        }
        for path in (self.workspace, self.temp / "_github_home", self.temp / "_github_workflow", self.file_commands):
            path.mkdir(parents=True, exist_ok=True)

    def add_path(self, folder):
        """What a `setup-*` step does."""
        step = len(list(self.file_commands.iterdir()))
        file = self.file_commands / f"add_path_{step}"
        file.write_text(f"{folder}\n")
        os.utime(file, (step, step))

    def run(self, *command):
        done = subprocess.run(command, cwd=self.workspace, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def give_to_runner(self):
        self.run("chown", "-hR", f"{RUNNER_UID}:{RUNNER_UID}", self.folder)

    def owned_by_root(self):
        return [path for path in self.folder.rglob("*") if path.lstat().st_uid == 0]

    def start_container(self, engine, *arguments, env=None, options=(), network="none", socket=True):
        """Starts Darner's image and waits for it. As on a runner, paths in variables become the container's."""
        mounts = self.mounts | ({engine.socket: "/var/run/docker.sock"} if socket else {})
        variables = {"HOME": self.temp / "_github_home", "GITHUB_ACTIONS": "true", "CI": "true", **(env or {})}
        flags = [f"--volume={source}:{target}" for source, target in mounts.items()]
        flags += [f"--env={name}={translate(str(value), self.mounts) or value}" for name, value in variables.items()]
        start = ["run", "--rm", "--workdir=/github/workspace", f"--network={network}"]
        image, self.container_started = engine.darner_image, time.monotonic()
        return engine.run(*start, *flags, *options, image, *arguments, check=False)


class WorkflowJob(RunnerJob):
    """A job that an event on the stand-in GitHub has started, after its checkout step."""

    def __init__(self, folder, server, event, *, name="project", permissions=WRITE_ALL):
        super().__init__(folder, name)
        self._variables = server.environ(permissions)
        self.token = self._variables.pop("GITHUB_TOKEN")
        self._output, self._summary = self.file_commands / "set_output_0", self.file_commands / "step_summary_0"
        event_name, payload = event
        (event_path := self.temp / "_github_workflow/event.json").write_text(json.dumps(payload))
        self._variables |= {
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_EVENT_PATH": event_path,
            "GITHUB_OUTPUT": self._output,
            "GITHUB_STEP_SUMMARY": self._summary,
            "GITHUB_RUN_ID": "1",
            "GITHUB_WORKSPACE": self.workspace,
            "RUNNER_TEMP": self.temp,
        }
        self.check_out(server)

    def check_out(self, server):
        self.run("git", "clone", "--quiet", "--depth=1", "--branch=main", f"file://{server.hub.git_dir}", ".")
        self.run("git", "remote", "set-url", "origin", server.hub.web)

    def uses_darner(self, engine, env=None, *, options=(), socket=True, **inputs):
        """The `uses:` step. It is on the machine's network, where the stand-ins listen on loopback."""
        self._output.write_text("")
        self._summary.write_text("")
        self.give_to_runner()
        variables = self._variables | self._inputs(inputs) | (env or {})
        done = self.start_container(engine, env=variables, options=options, network="host", socket=socket)
        log = done.stdout + done.stderr
        assert "Traceback (most recent call last)" not in log, log
        written = re.findall(r"(?ms)^(\w+)<<(\w+)\n(.*?)\n\2$", self._output.read_text())
        return Step(done.returncode, log, {name: value for name, _, value in written}, self._summary.read_text())

    def _inputs(self, given):
        """Every input of action.yml is passed: as given, as its default, or empty."""
        declared = read_yaml((ROOT / "action.yml").read_bytes(), "action.yml")["inputs"]
        contexts = {"github.token": self.token, "runner.temp": str(self.temp)}
        defaults = {
            name: re.sub(r"\$\{\{ (\S+) }}", lambda found: contexts[found[1]], entry.get("default", ""))
            for name, entry in declared.items()
        }
        return {f"INPUT_{name.upper()}": value for name, value in (defaults | given).items()}
