"""Reads JUnit reports from files, folders, globs and streams."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO
from xml.parsers import expat

from agent.errors import BadInput, file_error
from agent.testing.junit.merging import MAX_FAILURES
from agent.testing.junit.parser import NotJUnit, ReportParser, UnsafeReport
from agent.testing.junit.source import looks_like_junit, xml_chunks
from agent.testing.report import Report, combine

_CUT_OFF = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}


def read_reports(paths: Sequence[str | Path], *, keep_passed: bool = True) -> Report:
    """Read all the files as one report.

    One report for all the files. Raises BadInput when a path matches nothing, or no file is a JUnit report.

    Without `keep_passed`, passed and skipped cases are only counted, and memory does not grow with their number.
    """
    reports, skipped = [], []
    for file in {file.resolve(): file for path in paths for file in _files(Path(path))}.values():
        try:
            with file.open("rb") as stream:
                reports.append(read_report(stream, str(file), keep_passed=keep_passed))
        except NotJUnit as reason:
            skipped.append(f"{file} is not a JUnit report: {reason}")
        except OSError as error:
            raise file_error(f"read {file}", error) from error
    if not reports:
        raise BadInput("; ".join(skipped[:5] or ["No report was named"]) + ".")
    report = combine(reports)
    return replace(report, notes=[*report.notes, *(f"{reason}. Skipped." for reason in skipped)])


def read_report(stream: BinaryIO, source: str, *, keep_passed: bool = True) -> Report:
    """Reads a seekable stream. Damage becomes a problem beside the cases that survive it. Raises NotJUnit."""
    parser, problems = ReportParser(keep_passed=keep_passed), []
    try:
        parser.parse(xml_chunks(stream))
    except UnsafeReport as reason:
        problems.append(f"{source} is refused: {reason}.")
    except expat.ExpatError as error:
        stream.seek(0)
        if error.code in _CUT_OFF:
            fault = "is cut off" if looks_like_junit(stream) else "is empty or cut off"
        elif looks_like_junit(stream):
            fault = f"is not well-formed XML ({error})"
            parser = max(parser, _parse_repaired(stream, keep_passed), key=lambda each: each.counts.cases)
        else:
            fault = f"is not a JUnit report, or is damaged from its start ({error})"
        problems.append(f"{source} {fault}; cases salvaged: {parser.counts.cases}.")
    if parser.unexplained:
        problems.append(f"{source} counts {parser.unexplained} failed in a header, but gives no details of them.")
    if parser.ledger.overflow:
        problems.append(f"{source} has {parser.ledger.overflow:,} failures beyond the {MAX_FAILURES:,} that are kept.")
    return Report(list(parser.ledger.cases.values()), problems, [], parser.counts)


def _parse_repaired(stream: BinaryIO, keep_passed: bool) -> ReportParser:
    parser = ReportParser(keep_passed=keep_passed)
    with suppress(expat.ExpatError, UnsafeReport):  # the report already counts as damaged
        parser.parse(xml_chunks(stream, repair=True))
    return parser


def _files(path: Path) -> Iterator[Path]:
    matches = [path] if path.exists() else sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    files = [
        file
        for match in matches
        for file in (sorted(match.rglob("*.[xX][mM][lL]")) if match.is_dir() else [match])
        if not file.is_dir()
    ]
    if not files:
        raise BadInput(f"No report at {path}. Give a JUnit XML file, a folder of them or a glob.")
    yield from files
