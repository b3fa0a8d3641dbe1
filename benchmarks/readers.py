"""The readers of reports and logs: speed beside junitparser, memory, scaling, tokens and the evidence kept.

python -m benchmarks.readers [--only speed size tokens evidence] [--data FOLDER]
"""

import argparse
import io
import json
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from agent.ci.logs.digest import digest_log
from agent.testing.describe import describe_failures, group_by_cause
from agent.testing.junit.read import read_reports
from benchmarks.process import DARNER, cost_of, print_table
from tests.support.job_logs import PREFIXES, buried, noise, read_samples

CHARACTERS_PER_TOKEN = 3.5
PLAIN_LOOP = """
import sys
from junitparser import JUnitXml
print(sum(bool(case.result) for suite in JUnitXml.fromfile(sys.argv[1]) for case in suite))
"""
READ_ALL = """
import sys
from agent.testing.junit.read import read_reports
print(len(read_reports([sys.argv[1]]).failures))
"""


def case_entry(number: int, printed: str = "") -> str:
    """One case in a hundred fails."""
    inner = f"<system-out>{printed}</system-out>" if printed else ""
    if number % 100 == 0:
        trace = f"&gt;   assert total() == {number}\nE   assert 0 == {number}\n\ntest_{number}.py:9: AssertionError"
        inner += f'<failure message="assert 0 == {number}">{trace}</failure>'
    return f'<testcase classname="tests.test_{number // 50}" name="test_{number}" time="0.012">{inner}</testcase>\n'


def write_report(path: Path, megabytes: int) -> None:
    entries = (case_entry(number, "a line that the test printed\n" * 14) for number in range(sys.maxsize))
    _write(path, megabytes, '<testsuite name="pytest">', entries, "</testsuite>")


def write_log(path: Path, megabytes: int) -> None:
    """A long run of passing tests, with errors that they provoke, and one failure at its end."""
    block = [f"2026-01-02T03:04:05.6789012Z {line}" for line in noise(400)]
    entries = (f"{line} {lap}\n" for lap in range(1000, sys.maxsize) for line in block)
    _write(path, megabytes, "##[group]Run make\nmake\n##[endgroup]\n", entries, "--- FAIL: TestLast\n##[error]Failed\n")


def _write(path: Path, megabytes: int, start: str, entries: Iterator[str], end: str) -> None:
    with path.open("w", encoding="utf-8") as file:
        written = file.write(start)
        while written < megabytes * 1_000_000:
            written += file.write(next(entries))
        file.write(end)


def speed(scratch: Path, args: argparse.Namespace) -> None:
    report = scratch / "report.xml"
    entries = "".join(map(case_entry, range(args.cases)))
    report.write_text(f'<testsuites><testsuite name="pytest">{entries}</testsuite></testsuites>')
    commands = {
        "A plain junitparser loop": [sys.executable, "-c", PLAIN_LOOP, report],
        "`darner junit --json`": [DARNER, "junit", "--json", report],
        "Keeping every case, as a proof does": [sys.executable, "-c", READ_ALL, report],
    }
    rounds = [[cost_of(command, codes=(0, 1)) for command in commands.values()] for _ in range(3)]
    best = [min(costs, key=lambda cost: cost.cpu) for costs in zip(*rounds, strict=True)]
    rows = (
        (name, f"{cost.cpu:.2f}", f"{cost.cpu / best[0].cpu:.2f}", f"{cost.megabytes:.0f}")
        for name, cost in zip(commands, best, strict=True)
    )
    print_table((f"{args.cases:,} cases, best of 3", "CPU s", "Ratio", "MB"), rows)


def size(scratch: Path, args: argparse.Namespace) -> None:
    def row(command: str, write: Callable[[Path, int], None]) -> tuple[str, ...]:
        costs = []
        for megabytes in (args.megabytes // 10, args.megabytes):
            write(scratch / "input", megabytes)
            costs.append(cost_of([DARNER, command, scratch / "input"], codes=(0, 1)))
        small, large = costs
        figures = f"{small.cpu:.1f}", f"{large.cpu:.1f}", f"{large.cpu / small.cpu:.1f}", f"{large.megabytes:.0f}"
        return f"`darner {command}`", *figures

    rows = (row(*each) for each in (("junit", write_report), ("logs", write_log)))
    print_table(("", "CPU s, a tenth", f"CPU s, {args.megabytes} MB", "Ratio", "MB of memory"), rows)


def tokens(_scratch: Path, args: argparse.Namespace) -> None:
    reports = [read_reports([path]) for path in sorted((args.data / "junit").glob("*.xml"))]
    groups = [group for report in reports for group in group_by_cause(report.failures)]
    # Described together, as the failures of a large run are.
    blocks = describe_failures([case for group in groups for case in group], limit=sys.maxsize).split("\n\n")
    sizes = [len(block) / CHARACTERS_PER_TOKEN for block in blocks]
    figures = len(sizes), f"{statistics.mean(sizes):.0f}", f"{max(sizes):.0f}"
    print_table(("Distinct failures", f"Mean tokens (characters / {CHARACTERS_PER_TOKEN})", "Most"), [figures])


def evidence(_scratch: Path, args: argparse.Namespace) -> None:
    sets: dict[str, list[tuple[str, list[str]]]] = {"Real logs": []}
    for path in sorted((args.data / "job-logs").glob("*.log")):
        signals = json.loads(path.with_suffix(".ground_truth.json").read_text())["required_signals"]
        values = [signal.get("value") or signal["file"] for signal in signals if signal["importance"] == "critical"]
        sets["Real logs"].append((path.read_text(encoding="utf-8"), values))
    samples = read_samples().values()
    sets["Samples, buried"] = [(buried(sample, rounds=100), sample.evidence) for sample in samples]
    prefix = PREFIXES["docker build"]
    sets["The same, inside `docker build`"] = [(buried(s, rounds=100, prefix=prefix), s.evidence) for s in samples]

    def row(name: str) -> tuple[object, ...]:
        found = []
        for log, values in sets[name]:
            digest = digest_log(io.BytesIO(log.encode())).text
            found += [(value in digest, value in log[-8000:]) for value in values if value in log]
        return name, len(sets[name]), len(found), *(f"{statistics.mean(kept):.0%}" for kept in zip(*found, strict=True))

    print_table(("", "Logs", "Values", "In the digest", "In the last 8,000 characters"), map(row, sets))


def main() -> None:
    parts = {part.__name__: part for part in (speed, size, tokens, evidence)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="holds junit/ and job-logs/")
    parser.add_argument("--cases", type=int, default=100_000, help="for `speed`")
    parser.add_argument("--megabytes", type=int, default=200, help="for `size`")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.only:
            parts[name](Path(scratch), args)


if __name__ == "__main__":
    main()
