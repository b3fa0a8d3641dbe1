"""Replays one commit of a repository as a red pull request, and prints Darner's diagnosis with no model.

    python -m benchmarks.red_ci PATH COMMIT --install 'pip install -e . pytest' --run pytest

The commit's parent is the default branch. Both get a workflow of these two steps, which really run to make CI's logs.
GitHub is a fake on loopback. The steps run on this machine, outside any sandbox: read them first.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from agent.setup.writing import dump
from tests.support.github.areas.actions import add_job, add_run
from tests.support.github.server import GitHubServer
from tests.support.github.workflow import Job
from tests.support.project import Project
from tests.support.red_ci import RedCi, job_log, step_log


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("commit")
    parser.add_argument("--install", required=True, help="runs in a new virtual environment")
    parser.add_argument("--run", required=True, help="the step that is red")
    parser.add_argument("--set", action="append", default=[], metavar="INPUT=VALUE")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, GitHubServer(Path(name, "github")) as server:
        ci = RedCi(server, Project(Path(name, "project")), Path(name))
        ci.project.git("fetch", "--quiet", "--depth=2", f"file://{args.repository.resolve()}", _full_id(args))
        _import(ci, "FETCH_HEAD^", args)
        _run_ci(ci, args)
        ci.project.git("switch", "--quiet", "--create", "topic")
        ci.branch = "topic"
        _import(ci, "FETCH_HEAD", args)
        ci.number = ci.hub.open_pull("topic")
        job, environ, failed = _run_ci(ci, args)
        if failed:
            step = job.wait(job.start(env=environ, **dict(each.split("=", 1) for each in args.set)))
            print(step.summary.partition("<details>")[0] or step.log)


def _full_id(args: argparse.Namespace) -> str:
    return subprocess.check_output(["git", "-C", args.repository, "rev-parse", args.commit], text=True).strip()


def _import(ci: RedCi, commit: str, args: argparse.Namespace) -> None:
    """Commit that commit's files and subject, with the benchmark's workflow in place of the project's."""
    ci.project.git("read-tree", "-u", "--reset", commit)
    ci.project.git("rm", "-rqf", "--ignore-unmatch", ".github")
    steps = [{"uses": "actions/checkout@v7"}, {"run": args.install}, {"name": "Check", "run": args.run}]
    workflow = {"on": ["push", "pull_request"], "jobs": {"test": {"runs-on": "ubuntu-latest", "steps": steps}}}
    subject = ci.project.git("log", "-1", "--format=%s", commit)
    ci.project.write({".github/workflows/ci.yml": dump(workflow)})
    ci.project.git("add", "--force", ".github")
    ci.push({}, subject)


def _run_ci(ci: RedCi, args: argparse.Namespace) -> tuple[Job, dict[str, str], bool]:
    """Run both steps on a new runner, which Darner's job can then use. Returns it, its variables, and if it failed."""
    run = add_run(ci.hub, ci.branch, event="pull_request" if ci.number else "push")
    job = ci.after(run)
    venv = job.root / "venv"
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    environ = {"PATH": f"{venv}/bin:{os.environ['PATH']}", "VIRTUAL_ENV": str(venv), "CI": "true"}
    installed, checked = (
        subprocess.run(
            ["bash", "-ec", f"exec 2>&1\n{line}"], cwd=job.workspace, env=os.environ | environ, stdout=subprocess.PIPE
        )
        for line in (args.install, args.run)
    )
    if installed.returncode:
        sys.exit(installed.stdout.decode(errors="replace"))
    subprocess.run(["git", "-C", job.workspace, "checkout", "--quiet", "--", "."], check=True)
    failed, output = bool(checked.returncode), checked.stdout.decode(errors="replace")
    log = step_log(args.install, installed.stdout.decode(errors="replace"))
    log += job_log(args.run, output) if failed else step_log(args.run, output)
    run["conclusion"] = "failure" if failed else "success"
    add_job(ci.hub, run, "test", "Check" if failed else None, log, conclusion=run["conclusion"])
    print(f"CI on {ci.branch}: {run['conclusion']}", *(output.splitlines()[-6:] if failed else ()), sep="\n  ")
    return job, environ, failed


if __name__ == "__main__":
    main()
