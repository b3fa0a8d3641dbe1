"""Replays one commit of a repository as a red pull request, and prints Darner's answer with no model.

    python -m benchmarks.red_ci PATH COMMIT 'python -m venv .venv && pip install -e . pytest' pytest

The commit's parent is the default branch. Both get a workflow of the given steps, which really run to make CI's logs.
GitHub is a fake on loopback. The steps run on this machine, outside any sandbox: read the project's set-up first.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.github.server import GitHubServer
from tests.support.project import Project
from tests.support.red_ci import RealCi


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("commit")
    parser.add_argument("steps", nargs="+", help="CI's commands; .venv/bin comes first on their PATH")
    parser.add_argument("--set", action="append", default=[], metavar="INPUT=VALUE")
    args = parser.parse_args()
    commit = subprocess.check_output(["git", "-C", args.repository, "rev-parse", args.commit], text=True).strip()
    with tempfile.TemporaryDirectory() as name, GitHubServer(Path(name, "github")) as server:
        ci = RealCi(server, Project(Path(name, "project")), Path(name))
        ci.project.git("fetch", "--quiet", "--depth=2", f"file://{args.repository.resolve()}", commit)
        _import(ci, f"{commit}^", args.steps)
        if ci.play():
            sys.exit(f"The parent is red already:\n{ci.output[-1500:]}")
        ci.project.git("switch", "--quiet", "--create", "topic")
        ci.branch = "topic"
        _import(ci, commit, args.steps)
        ci.number = ci.hub.open_pull("topic")
        if not (failed := ci.play()):
            sys.exit("The commit is green.")
        print(f"CI failed in `{failed}`:\n{ci.output[-1500:]}", flush=True)
        step = ci.darner(**dict(each.split("=", 1) for each in args.set))
        print(step.summary.partition("<details>")[0], step.said("warning"), sep="\n")


def _import(ci: RealCi, commit: str, steps: list[str]) -> None:
    """Commit that commit's files and subject, with the benchmark's workflow in place of the project's."""
    ci.project.git("read-tree", "-u", "--reset", commit)
    ci.project.git("rm", "-rqf", "--ignore-unmatch", ".github")
    ci.project.write(ci.workflow(*steps))
    ci.project.git("add", "--force", ".github")
    ci.push({}, ci.project.git("log", "-1", "--format=%s", commit))


if __name__ == "__main__":
    main()
