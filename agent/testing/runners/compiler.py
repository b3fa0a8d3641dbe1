"""Compile errors as cases, for runners that write no report when the tests do not build."""

import re

from agent.testing.frames import Locator, clean_path
from agent.testing.junit.message import MESSAGE_LIMIT
from agent.testing.report import Case, Frame, Report
from agent.text import shorten, strip_ansi

_ERRORS = (
    re.compile(r"^(?P<message>error(?:\[E\d+\])?: .*)\n\s*--> (?P<path>.+?):(?P<line>\d+):\d+", re.M),  # rustc
    re.compile(
        r"^\[ERROR\] (?P<path>/.+?\.\w+): ?[\[(](?P<line>\d+), ?\d+[\])] (?P<message>.*(?:\n  +\w.*){0,2})", re.M
    ),
    re.compile(r"^(?P<path>/.+?\.java):(?P<line>\d+): (?P<message>error: .*)", re.M),
    re.compile(r"^e: (?P<path>\S+?\.kts?):(?P<line>\d+):\d+ (?P<message>.*)", re.M),
    re.compile(r"^(?P<path>\S+?\.[ch]\w{0,2}):(?P<line>\d+):(?:\d+:)? (?P<message>(?:fatal )?error: .*)", re.M),
    re.compile(r"^\s*(?P<path>/.+?\.[cf]s)\((?P<line>\d+),\d+\): (?P<message>error \w+: .*?)(?: \[/.*\])?$", re.M),
)


def compile_errors(output: str, locator: Locator) -> list[Report]:
    """One case for each file that does not compile."""
    by_file: dict[str, dict[int, str]] = {}
    for pattern in _ERRORS:
        for found in pattern.finditer(strip_ansi(output)):
            path = clean_path(found["path"])
            by_file.setdefault(locator.find(path) or path, {}).setdefault(int(found["line"]), found["message"])
    cases = [
        Case(
            file,
            file,
            status="errored",
            file=file,
            line=min(errors),
            message=shorten("\n".join(f"line {line}: {text}" for line, text in errors.items()), MESSAGE_LIMIT),
            frames=(Frame(file, min(errors)),),
            failed_to_load=True,
        )
        for file, errors in by_file.items()
    ]
    return [Report(cases)] if cases else []
