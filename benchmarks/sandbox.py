"""What the sandbox adds to a command, and what a copy costs, beside a 1 GB `node_modules`.

Usage: python -m benchmarks.sandbox [--container] [--rounds N]

Each figure is the median of rounds that alternate with its peer. `--container` starts the tests' own Docker engine.
"""

import argparse
import os
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from itertools import count
from pathlib import Path

from agent.workspace.workspace import Workspace
from tests.support.engine import start_engine
from tests.support.project import Project
from tests.support.workspaces import output, workspace_of

TRACKED_FILES = 7_000
DEPENDENCY_FILES = 20_000
DEPENDENCY_BYTES = 2**30


def make_project(folder: Path) -> Project:
    project = Project(folder)
    sources = {f"src/{n // 100}/{n // 5}/{n}.py": f"value = {n}\n".encode() * 400 for n in range(TRACKED_FILES)}
    project.commit({".gitignore": "node_modules/\n", **sources})
    project.git("repack", "-adq")
    content = os.urandom(DEPENDENCY_BYTES // DEPENDENCY_FILES)
    project.write({f"node_modules/{n // 20}/{n}.js": content for n in range(DEPENDENCY_FILES)})
    os.sync()
    return project


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def compare(rounds: int, steps: Mapping[str, Callable[[], object]]) -> None:
    samples: dict[str, list[tuple[float, float]]] = {name: [] for name in steps}
    for _ in range(rounds):
        for name, step in steps.items():
            wall, cpu = time.perf_counter(), cpu_seconds()
            step()
            samples[name].append((time.perf_counter() - wall, cpu_seconds() - cpu))
    for name, taken in samples.items():
        wall, cpu = (1000 * statistics.median(column) for column in zip(*taken, strict=True))
        print(f"{name:<40} {wall:8.1f} ms {cpu:8.1f} ms of CPU")


def measure_commands(workspace: Workspace, rounds: int, peer: str, run_peer: Callable[[], object]) -> None:
    with workspace.copy("HEAD") as copy:
        line = "test -f node_modules/0/0.js"
        compare(rounds, {f"command, {workspace.backend}": lambda: output(copy, line), peer: run_peer})


def measure_copies(workspace: Workspace, project: Project, rounds: int) -> None:
    def copy_and_remove() -> None:
        with workspace.copy("HEAD") as copy:
            shutil.rmtree(copy.root)

    def clone_and_remove() -> None:
        project.git("clone", "--quiet", "--shared", ".", "../clone")
        shutil.rmtree(project.root.with_name("clone"))

    compare(
        max(3, rounds // 5), {"copy and remove": copy_and_remove, "git clone --shared and remove": clone_and_remove}
    )
    edits = count()
    with workspace.copy("HEAD") as copy:

        def edit_and_snapshot() -> None:
            copy.files.write("src/0/0/0.py", b"%d" % next(edits))
            copy.snapshot()

        steps = {"snapshot, one edit": edit_and_snapshot, "snapshot, no edit": copy.snapshot}
        compare(rounds, {**steps, "restore, one edit": lambda: copy.restore("HEAD")})
        print("on disk for one copy:", subprocess.getoutput(f"du -sh {copy.root.parent}").split()[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--container", action="store_true")
    parser.add_argument("--rounds", type=int, default=20)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        project = make_project(Path(folder, "project"))
        with workspace_of(project) as workspace:
            measure_commands(workspace, args.rounds, "bash, no sandbox", lambda: subprocess.run(["bash", "-c", ":"]))
            measure_copies(workspace, project, args.rounds)
        if args.container:
            with (
                start_engine() as engine,
                workspace_of(project, sandbox="container", environ=engine.environ) as workspace,
            ):
                bare = ("run", "--rm", "--network=none", engine.base_image(), "true")
                measure_commands(workspace, args.rounds, "docker run", lambda: engine.run(*bare))


if __name__ == "__main__":
    main()
