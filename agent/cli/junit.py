"""`darner junit`: reads JUnit reports."""

import argparse
import os
from dataclasses import asdict
from pathlib import Path

from agent.cli.output import print_json
from agent.testing.describe import describe_failures
from agent.testing.frames import Locator
from agent.testing.junit.read import read_reports
from agent.testing.report import Case, Report

MAX_LISTED = 10_000
TEXT_LIMIT = 20_000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a JUnit XML file, a folder of them or a glob")


def run(args: argparse.Namespace) -> int:
    report = read_reports(args.paths, keep_passed=False)
    locator = Locator(os.path.isfile, str(Path.cwd()))
    failures = [locator.place(case) for case in report.failures[:MAX_LISTED]]
    notes = list(report.notes)
    if len(report.failures) > MAX_LISTED:
        notes.append(f"Only the first {MAX_LISTED:,} of {len(report.failures):,} failures are listed.")
    flaky = [case.id for case in report.cases if case.flaky]
    if args.json:
        lists = {"failures": list(map(_as_json, failures)), "flaky": flaky, "problems": report.problems, "notes": notes}
        print_json({**asdict(report.counts), "green": report.green, **lists})
    else:
        lines = [_verdict(report), *report.problems, *notes, *(f"Passed on a retry: {name}" for name in flaky[:20])]
        print("\n".join(lines), describe_failures(failures, limit=TEXT_LIMIT), sep="\n\n" if failures else "")
    return 0 if report.green else 1


def _verdict(report: Report) -> str:
    counts = report.counts
    if not counts.cases and not report.failures:
        return "Not green: no test is reported."
    entries = (
        f"cases {counts.cases:,}, failed {counts.failed:,}, errored {counts.errored:,}, skipped {counts.skipped:,}"
    )
    return f"{'Green' if report.green else 'Not green'}: {len(report.failures):,} failing. As written: {entries}."


def _as_json(case: Case) -> dict[str, object]:
    fields = ("id", "name", "classname", "status", "file", "line", "message", "output", "failed_to_load")
    return {**{name: getattr(case, name) for name in fields}, "frames": [frame._asdict() for frame in case.frames]}
