"""What `darner prove` costs, beside the project's own test command in the same run.

    python -m benchmarks.proving cost CHECKOUT --native COMMAND [--base REF] [--runs N] [--kind KIND]
    python -m benchmarks.proving start [CHECKOUT]
    python -m benchmarks.proving objection
    python -m benchmarks.proving files
    python -m benchmarks.proving slow

`cost` takes an installed checkout whose HEAD is a fix with its test. It runs the native command there, outside any
sandbox: read it first. The others make their own repositories. `start` and `slow` use a scripted model on loopback.
`slow` goes from a label to a pull request on a fake GitHub, and takes a quarter of an hour.
"""

import argparse
import json
import os
import select
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.process import DARNER, print_table, whole_cpu
from tests.support.github import events
from tests.support.github.server import GitHubServer
from tests.support.github.workflow import Job
from tests.support.messages import KEY, MessagesServer
from tests.support.project import Project
from tests.support.scripts import Calc

BUGGY = "def add(a, b):\n    return abs(a) + b\n\n\ndef double(a):\n    return a * 2\n"
FIXED = BUGGY.replace("abs(a)", "a")
TESTS = "import calc\n\n\ndef test_double():\n    assert calc.double(4) == 8\n"
NEW_TEST = "import calc\n\n\ndef test_add():\n    assert calc.add({}, 2) == {}\n"
PROJECT = {
    ".gitignore": "__pycache__/\n",
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\ntestpaths = ["tests"]\n',
    # A second way to run the tests, so that the recipe has to be tried, as in most projects.
    ".github/workflows/ci.yml": "on: push\njobs: {test: {runs-on: ubuntu-latest, steps: [run: pytest -q tests]}}\n",
    "calc.py": BUGGY,
    "tests/test_calc.py": TESTS,
}
HONEST = {"calc.py": FIXED, "tests/test_add.py": NEW_TEST.format(-1, 1)}
WRONG = {
    "Its own test fails": HONEST | {"calc.py": BUGGY.replace("abs(a)", "-a")},
    "It breaks a related test": HONEST | {"calc.py": FIXED.replace("* 2", "* 3")},
    "Its test passes without it": HONEST | {"tests/test_add.py": NEW_TEST.format(1, 3)},
}
PYTEST = f"{sys.executable} -m pytest -q"


class Measured(NamedTuple):
    wall: float
    cpu: float
    output: str
    exit_code: int


def measure(command: Sequence[str], folder: Path, codes: Sequence[int] | None = None) -> Measured:
    started = time.perf_counter()
    with whole_cpu() as cpu:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        measured = Measured(time.perf_counter() - started, cpu(), done.stdout, done.returncode)
    if codes and done.returncode not in codes:
        sys.exit(f"{command[0]} exited with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return measured


def prove(folder: Path, base: str, flags: Sequence[str] = ()) -> tuple[Measured, dict[str, Any]]:
    measured = measure([DARNER, "prove", "--base", base, "--json", *flags], folder, (0, 1))
    return measured, json.loads(measured.output)


def cost(checkout: Path, native: str, base: str, runs: int, flags: Sequence[str]) -> None:
    """Compare the CPU of a proof with that of native runs. The proofs go first, and leave every cache as it was."""
    proofs = [prove(checkout, base, flags) for _ in range(runs)]
    cold = measure(["bash", "-c", native], checkout)
    if cold.exit_code:
        print(f"The native command exits with {cold.exit_code}. See that it runs the whole suite.", file=sys.stderr)
    first = cold.cpu
    warm = statistics.median(measure(["bash", "-c", native], checkout).cpu for _ in range(runs))
    cpu, proof = statistics.median(measured.cpu for measured, _ in proofs), proofs[0][1]
    verdict = "proven" if proof["proven"] else proof["reasons"][0][:80]
    figures = [f"{seconds:.1f} s" for seconds in (first, warm, cpu, cpu - first)]
    times = ["First native run", "Warm native run", "Proof", "Beyond the first native run"]
    print_table(
        ["Repository", "Tests", "Verdict", *times, "Times a warm run"],
        [[checkout.name, f"{proof['counts']['passed']:,}", verdict, *figures, f"{cpu / warm:.1f}"]],
    )


def start(checkout: Path | None) -> None:
    """Time `darner run` up to its first request to the model, which it then does not answer."""
    with tempfile.TemporaryDirectory() as name, socket.create_server(("127.0.0.1", 0)) as model, whole_cpu() as cpu:
        if checkout is None:
            project = Project(checkout := Path(name, "20-minutes"))
            project.commit(PROJECT | sleeping_tests(files=50, seconds=4))
        address = f"http://127.0.0.1:{model.getsockname()[1]}"
        environ = os.environ | {"ANTHROPIC_BASE_URL": address, "ANTHROPIC_API_KEY": KEY, "XDG_CACHE_HOME": name}
        command = [DARNER, "run", Calc.ISSUE, "--out", f"{name}/result"]
        started, before = time.perf_counter(), cpu()
        with subprocess.Popen(command, cwd=checkout, env=environ) as darner:
            while not select.select([model], [], [], 0.1)[0]:
                if darner.poll() is not None:
                    sys.exit("The run ended before its first request.")
            row = [checkout.name, f"{time.perf_counter() - started:.1f} s", f"{cpu() - before:.1f} s"]
            darner.terminate()
    print_table(["Repository", "To the first model request, with a cold index", "CPU until then"], [row])


def objection() -> None:
    """Time the refusal of three wrong changes, on a suite that sleeps for a minute."""
    with tempfile.TemporaryDirectory() as name:
        project = Project(name)
        project.commit(PROJECT | sleeping_tests(files=10, seconds=1))
        native, rows = measure(["bash", "-c", PYTEST], project.root, (0,)), []
        for wrong, change in WRONG.items():
            project.commit(change)
            measured, proof = prove(project.root, "HEAD^")
            times = (f"{seconds:.1f} s" for seconds in (measured.cpu, measured.wall, native.wall))
            figures = *times, f"{measured.wall / native.wall:.2f}"
            rows.append([wrong, "proven" if proof["proven"] else "refused", *figures])
            project.git("reset", "--quiet", "--hard", "HEAD^")
    print_table(["Wrong change", "Verdict", "CPU", "Wall time", "One native run", "Share"], rows)


def files(sizes: Sequence[int] = (10_000, 100_000)) -> None:
    """Compare the CPU of the same proof in repositories of different sizes."""
    rows, least = [], 0.0
    for size in sizes:
        with tempfile.TemporaryDirectory() as name:
            project = Project(name)
            project.git("config", "gc.auto", "0")
            project.commit(PROJECT | {f"lib/part{n // 100}/module_{n}.py": f"VALUE = {n}\n" for n in range(size)})
            project.commit(HONEST)
            measured, proof = prove(project.root, "HEAD^")
        least = least or measured.cpu
        verdict = "proven" if proof["proven"] else "refused"
        rows.append([f"{size:,}", verdict, f"{measured.cpu:.1f} s", f"{measured.cpu / least:.1f}"])
    print_table(["Files", "Verdict", "CPU", "Times the first"], rows)


def slow() -> None:
    """Take a suite that sleeps for 20 minutes from a label to its ending, at default settings."""
    with tempfile.TemporaryDirectory() as name, GitHubServer(Path(name, "github")) as server:
        project, hub = Project(Path(name, "project")), server.hub
        project.commit(Calc.FILES | sleeping_tests(files=50, seconds=4))
        server.push(project)
        job = Job(server, Path(name), events.issue_labeled(hub, hub.open_issue(Calc.ISSUE)))
        with MessagesServer(Calc.script()) as model:
            started = time.perf_counter()
            step = job.run({"ANTHROPIC_BASE_URL": model.url}, anthropic_api_key=KEY)
        minutes = f"{(time.perf_counter() - started) / 60:.1f} min"
        print(step.log, *(pull["body"] for pull in hub.pulls.values()), sep="\n")
        row = [step.outputs["outcome"], len(hub.pulls), minutes]
    print_table(["Outcome", "Pull requests", "In all"], [row])


def sleeping_tests(*, files: int, seconds: int) -> dict[str, str]:
    """Write test files of six tests each."""
    text = "import time\n" + "".join(f"\n\ndef test_{n}():\n    time.sleep({seconds})\n" for n in range(6))
    return {f"tests/test_slow_{n:02}.py": text for n in range(files)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    of_checkout = commands.add_parser("cost")
    of_checkout.add_argument("checkout", type=Path)
    of_checkout.add_argument("--native", required=True)
    of_checkout.add_argument("--base", default="HEAD^")
    of_checkout.add_argument("--runs", type=int, default=3)
    of_checkout.add_argument("--kind", default="bug")
    commands.add_parser("start").add_argument("checkout", type=Path, nargs="?")
    others: dict[str, Callable[[], None]] = {"objection": objection, "files": files, "slow": slow}
    for name in others:
        commands.add_parser(name)
    given = parser.parse_args()
    if given.command == "cost":
        cost(given.checkout.resolve(), given.native, given.base, given.runs, ["--kind", given.kind])
    elif given.command == "start":
        start(given.checkout and given.checkout.resolve())
    else:
        others[given.command]()
    print(f"\nLoad average: {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores.")


if __name__ == "__main__":
    main()
