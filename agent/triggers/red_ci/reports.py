"""A red run's JUnit reports and log, from its artifacts or from the disk of the job that failed."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from fnmatch import fnmatch
from pathlib import Path
from typing import BinaryIO

from agent.ci.logs.digest import Digest, digest_log
from agent.config.settings import Settings
from agent.domain.diagnosis import RedStep, ReportedFailure
from agent.errors import BadInput, ServiceFailed
from agent.hosts.github.actions import Actions, Artifact
from agent.testing.junit.parser import NotJUnit
from agent.testing.junit.read import read_report
from agent.testing.junit.source import looks_like_junit
from agent.testing.report import Report, combine
from agent.testing.runners.base import read_all
from agent.testing.runners.registry import RUNNERS
from agent.testing.tree_reports import find_reports, report_patterns
from agent.text import shorten
from agent.workspace.files import Files
from agent.workspace.repository import Repository

MOST_ARTIFACTS = 30
MOST_PACKED_BYTES = 100_000_000
MOST_UNPACKED_BYTES = 500_000_000
MOST_FAILURES = 200

_LIKELY_WORDS = ("junit", "test", "report", "result")
_MESSAGE_CHARACTERS = 800


def from_artifacts(
    actions: Actions, run: int, pattern: str, since: datetime | None, notes: list[str], *, keep_passed: bool = False
) -> list[Report]:
    """Download a run's JUnit reports. Artifacts from before `since` are an earlier attempt's."""
    reports: list[Report] = []
    try:
        for artifact in _chosen(actions.artifacts(run), pattern, since):
            try:
                with actions.artifact(artifact.id) as stream:
                    reports += _in_artifact(stream, artifact.name, keep_passed)
            except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
                notes.append(f"The artifact {artifact.name} cannot be unpacked: {error}.")
    except ServiceFailed as error:
        notes.append(str(error))
    return reports


def from_disk(repo: Repository, steps: Sequence[RedStep], settings: Settings) -> list[Report]:
    """Read the reports that the job left on disk. One that is committed is a fixture, and is left out."""
    checks = [step.check for step in steps if step.check]
    folders = [".", *(check.folder for check in checks)]
    named = [*settings.test_reports, *(f"{suite.folder}/{path}" for suite in settings.suites for path in suite.reports)]
    patterns = report_patterns("\n".join(check.command for check in checks), ["."] if named else folders, named)
    patterns += [] if named else report_patterns("", folders, [path for runner in RUNNERS for path in runner.reports])
    files, tracked = Files(repo.checkout), set(repo.list_files("HEAD"))
    return read_all(files, [path for path in find_reports(files, patterns) if path not in tracked])


def log_on_disk(path: str, checkout: Path, environ: Mapping[str, str], notes: list[str]) -> Digest | None:
    """Digest the `log_file`, which must be in the workspace or the runner's temporary folder, links resolved."""
    temporary = environ.get("RUNNER_TEMP")
    workspace = Path(environ.get("GITHUB_WORKSPACE") or checkout)
    root = Path(temporary) if temporary and Path(path).is_relative_to(temporary) else workspace
    try:
        with Files(root).open(path.removeprefix(f"{root}/")) as stream:
            return digest_log(stream)
    except (BadInput, OSError) as error:
        notes.append(f"Cannot read `log_file`: {error}")
        return None


def failures_in(reports: Sequence[Report], notes: list[str]) -> list[ReportedFailure]:
    """List the reports' failures. The same test in several legs of a matrix is one failure."""
    report = combine(reports)
    notes += report.problems[:3]
    if len(report.failures) > MOST_FAILURES:
        notes.append(f"{len(report.failures):,} tests failed, and the first {MOST_FAILURES} were studied.")
    return [
        ReportedFailure.model_validate(case, from_attributes=True).model_copy(
            update={"message": shorten(case.message, _MESSAGE_CHARACTERS)}
        )
        for case in report.failures[:MOST_FAILURES]
    ]


def _chosen(artifacts: Sequence[Artifact], pattern: str, since: datetime | None) -> Iterator[Artifact]:
    """Pick the artifacts to download: likely names first, then smaller ones, for as long as they fit."""
    current = [one for one in artifacts if not (one.expired or (since and one.created_at and one.created_at < since))]
    named = [one for one in current if fnmatch(one.name, pattern) and not one.name.startswith("darner")]
    named.sort(key=lambda one: (not any(word in one.name.lower() for word in _LIKELY_WORDS), one.size_in_bytes))
    room = MOST_PACKED_BYTES
    for artifact in named[:MOST_ARTIFACTS]:
        if artifact.size_in_bytes <= room:
            room -= artifact.size_in_bytes
            yield artifact


def _in_artifact(stream: BinaryIO, name: str, keep_passed: bool) -> Iterator[Report]:
    if not zipfile.is_zipfile(stream):
        yield from _if_report(stream, name, keep_passed)
        return
    with zipfile.ZipFile(stream) as archive:
        members = [member for member in archive.infolist() if member.filename.lower().endswith(".xml")]
        if sum(member.file_size for member in members) > MOST_UNPACKED_BYTES:
            raise zipfile.BadZipFile(f"it holds more than {MOST_UNPACKED_BYTES // 1_000_000} MB of XML")
        for member in members:
            with archive.open(member) as packed, tempfile.TemporaryFile() as unpacked:
                shutil.copyfileobj(packed, unpacked)
                yield from _if_report(unpacked, f"{name}/{member.filename}", keep_passed)


def _if_report(stream: BinaryIO, name: str, keep_passed: bool) -> Iterator[Report]:
    stream.seek(0)
    if looks_like_junit(stream):
        stream.seek(0)
        with suppress(NotJUnit):
            yield read_report(stream, name, keep_passed=keep_passed)
