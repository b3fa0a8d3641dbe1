"""Reports that a command writes into the tree. One that was there before is never taken for this run's."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from agent.errors import BadInput
from agent.testing.junit.source import looks_like_junit
from agent.workspace.files import Files

_USUAL_PLACES = (
    "*.xml",
    *(f"{folder}/**/*.xml" for folder in ("reports", "test-results", "test-reports", "test_results", "junit")),
    "build/*.xml",
    "build/test-results/**/*.xml",
    "target/surefire-reports/*.xml",
    "target/nextest/*/*.xml",
)


def report_patterns(line: str, folders: Sequence[str], known: Sequence[str]) -> list[str]:
    """Where reports are known to go; failing that, any XML file that the line names and the usual places."""
    patterns = known or [*re.findall(r"[\w./-]+\.xml\b", line), *_USUAL_PLACES]
    paths = (posixpath.normpath(posixpath.join(folder, pattern)) for folder in folders for pattern in patterns)
    inside = (path for path in paths if not path.startswith(("/", "..")))
    return list(dict.fromkeys(path if path.endswith(("*", ".xml")) else f"{path}/**/*.xml" for path in inside))


def find_reports(files: Files, patterns: Sequence[str]) -> list[str]:
    found = dict.fromkeys(path for pattern in patterns for path in files.glob(pattern))
    return [path for path in found if _is_report(files, path)]


@contextmanager
def reports_set_aside(files: Files, patterns: Sequence[str]) -> Iterator[None]:
    """Inside, only new reports match the patterns. Afterwards they are gone, and the old ones are back."""
    old = {path: files.read(path) for path in find_reports(files, patterns)}
    for path in old:
        files.delete(path)
    try:
        yield
    finally:
        for path in find_reports(files, patterns):
            files.delete(path)
        for path, data in old.items():
            files.write(path, data)


def _is_report(files: Files, path: str) -> bool:
    with suppress(BadInput, OSError), files.open(path) as stream:
        return looks_like_junit(stream)
    return False
