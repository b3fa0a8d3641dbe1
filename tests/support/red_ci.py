"""A repository on the fake GitHub whose CI goes red, and Darner started by it in each of the three ways."""

import os
import subprocess
import tempfile

from agent.journal.folder import ResultFolder
from agent.setup.writing import dump
from tests.support.github.areas.actions import add_artifact, add_job, add_run, ci_of
from tests.support.github.workflow import Job
from tests.support.messages import KEY

SETTINGS = """\
proof_repeats: 2
proof_coverage: false
proof_hunk_seconds: 0
sandbox_env: {PYTEST_DISABLE_PLUGIN_AUTOLOAD: 1}
"""


def ci_files(command):
    workflow = f"""\
        name: CI
        on: [push, pull_request]
        jobs:
          test:
            runs-on: ubuntu-latest
            strategy: {{matrix: {{leg: [one, two]}}}}
            env: {{LEG: "${{{{ matrix.leg }}}}"}}
            steps:
              - uses: actions/checkout@v7
              - name: Check
                run: |
                  {command}
          all-green: {{needs: test, steps: [{{name: Decide, run: exit 1}}]}}
          darner: {{needs: test, steps: [{{uses: OWNER/darner@v0}}]}}
        """
    ignored = "__pycache__/\nnode_modules/\ntarget/\nCargo.lock\n"
    return {".github/workflows/ci.yml": workflow, ".github/darner.yml": SETTINGS, ".gitignore": ignored}


def step_log(command, output):
    lines = [f"##[group]Run {command}", command, "shell: /usr/bin/bash -e {0}", "##[endgroup]", *output.splitlines()]
    return "".join(f"2026-01-01T00:00:00.0000000Z {line}\n" for line in lines)


def job_log(command, output):
    return "\ufeff" + step_log(command, f"{output.rstrip()}\n##[error]Process completed with exit code 1.".lstrip("\n"))


def using(model):
    return {"env": {"ANTHROPIC_BASE_URL": model.url}, "anthropic_api_key": KEY}


class RedCi:
    def __init__(self, server, project, folder):
        self.server, self.hub, self.project, self.folder = server, server.hub, project, folder
        self.state = ci_of(self.hub)
        self.branch, self.number, self.command = "main", None, ""

    def start(self, command, files):
        """The default branch, with a workflow that runs `command` and has been green."""
        self.command = command
        commit = self.push(ci_files(command) | files)
        add_run(self.hub, "main", conclusion="success")
        return commit

    def push(self, files, message="Change"):
        commit = self.project.commit(files, message)
        self.server.push(self.project, self.branch)
        if self.number:
            self.hub.pulls[self.number]["head"]["sha"] = commit
        return commit

    def propose(self, files, branch="topic", **more):
        """A pull request from a new branch."""
        self.project.git("switch", "--quiet", "--create", branch, "main")
        self.branch, self.number = branch, None
        commit = self.push(files, "Do what the author wanted")
        self.number = self.hub.open_pull(branch, **more)
        return commit

    def merge(self):
        """What GitHub tests for a pull request."""
        tree = self.hub.git("merge-tree", "--write-tree", "main", self.branch)
        identity = ["-c", "user.name=GitHub", "-c", "user.email=github@example.invalid"]
        commit = self.hub.git(*identity, "commit-tree", tree, "-p", "main", "-p", self.branch, "-m", "Merge")
        self.hub.git("update-ref", f"refs/pull/{self.number}/merge", commit)
        return commit

    def go_red(self, output=None, *, env=None, **more):
        """Both legs fail. Without `output`, the command really runs, and any junit.xml becomes an artifact."""
        report = self.project.root / "junit.xml"
        if output is None:
            with tempfile.TemporaryDirectory() as cache:
                variables = (
                    os.environ | {"CARGO_TARGET_DIR": cache, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} | (env or {})
                )
                done = subprocess.run(
                    ["bash", "-ec", f"exec 2>&1\n{self.command}"],
                    cwd=self.project.root,
                    env=variables,
                    stdout=subprocess.PIPE,
                )
            output = done.stdout.decode()
            assert done.returncode, output
        run = add_run(self.hub, self.branch, event="pull_request" if self.number else "push", **more)
        for leg in ("one", "two"):
            add_job(self.hub, run, f"test ({leg})", "Check", job_log(self.command, output))
        add_job(self.hub, run, "all-green", "Decide", job_log("exit 1", ""))
        for leg in ("one", "two") if report.exists() else ():
            add_artifact(
                self.hub, run, f"junit-{leg}", {"junit.xml": report.read_bytes(), "coverage.xml": b"<coverage/>"}
            )
        report.unlink(missing_ok=True)
        return run

    def after(self, run, *, ref=None, **more):
        """A `workflow_run` workflow."""
        payload = {"action": "completed", "workflow_run": run, "sender": run["actor"]}
        job = Job(self.server, self.folder, ("workflow_run", payload), ref=ref or self.branch, **more)
        job.variables["GITHUB_WORKFLOW_REF"] = f"{self.hub.repository}/.github/workflows/darner.yml@refs/heads/main"
        return job

    def within(self, run, job_id="darner", **more):
        """A later job of the red run itself, or with `job_id="test"` a last step of the job that failed."""
        run.update(status="in_progress", conclusion=None)
        payload = {"sender": run["actor"]} | ({"pull_request": self.hub.pulls[self.number]} if self.number else {})
        job = Job(self.server, self.folder, (run["event"], payload), ref=self.branch, run_id=run["id"], **more)
        job.variables |= {
            "GITHUB_WORKFLOW": "CI",
            "GITHUB_WORKFLOW_REF": f"{self.hub.repository}/{run['path']}@refs/heads/{self.branch}",
            "GITHUB_JOB": job_id,
            "GITHUB_REF": f"refs/pull/{self.number}/merge" if self.number else f"refs/heads/{self.branch}",
            "GITHUB_SHA": self.merge() if self.number else run["head_sha"],
            "RUNNER_NAME": "own runner",
        }
        return job

    @property
    def comment(self):
        (only,) = self.hub.comments_on(self.number) if self.number else self.state.commit_comments
        return only["body"]

    @property
    def fixes(self):
        return [pull for pull in self.hub.pulls.values() if pull["head"]["ref"].startswith("darner/red-ci-")]

    def fixed(self, path):
        return self.hub.git("show", f"{self.fixes[-1]['head']['ref']}:{path}")


class RealCi(RedCi):
    """CI whose steps really run, on a new runner that Darner's job then takes over with all that they installed."""

    def __init__(self, server, project, folder, env=None):
        super().__init__(server, project, folder)
        self.env, self.steps, self.job, self.output = env or {}, [], None, ""

    def workflow(self, *steps):
        self.steps = steps
        written = [{"uses": "actions/checkout@v7"}, *({"run": step} for step in steps)]
        job = {"runs-on": "ubuntu-latest", "steps": written}
        return {".github/workflows/ci.yml": dump({"name": "CI", "on": ["push", "pull_request"], "jobs": {"test": job}})}

    def begin(self, steps, files):
        """The default branch, whose run is green."""
        ignored = "__pycache__/\nnode_modules/\n.venv/\n"
        self.push(self.workflow(*steps) | {".github/darner.yml": SETTINGS, ".gitignore": ignored} | files, "Start")
        assert self.play() is None, self.output

    def play(self, **more):
        """Run CI on the branch. Returns the step that failed."""
        run = add_run(self.hub, self.branch, event="pull_request" if self.number else "push", **more)
        self.job, log, failed = self.after(run), "", None
        for step in self.steps:
            command, variables = ["bash", "-ec", f"exec 2>&1\n{step}"], os.environ | self._variables()
            done = subprocess.run(command, cwd=self.job.workspace, env=variables, stdout=subprocess.PIPE)
            self.output = done.stdout.decode(errors="replace")
            log += job_log(step, self.output).lstrip("\ufeff") if done.returncode else step_log(step, self.output)
            if done.returncode:
                failed = step
                break
        subprocess.run(["git", "-C", self.job.workspace, "checkout", "--quiet", "--", "."], check=True)
        run["conclusion"] = "failure" if failed else "success"
        name = failed and f"Run {failed.splitlines()[0]}"
        add_job(self.hub, run, "test", name, log, conclusion=run["conclusion"])
        return failed

    def darner(self, env=None, **inputs):
        """Answer the last run."""
        return self.job.run(self._variables() | (env or {}), **inputs)

    def _variables(self):
        venv = self.job.workspace / ".venv"
        return {"CI": "true", "VIRTUAL_ENV": str(venv), "PATH": f"{venv}/bin:{os.environ['PATH']}"} | self.env


def failures_of(job):
    return ResultFolder(job.result_folder).load().diagnosis.failures
