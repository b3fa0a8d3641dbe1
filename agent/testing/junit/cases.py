"""Reads one `<testcase>` element."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from junitparser import Error, Failure, Skipped
from junitparser.junitparser import Result
from junitparser.xunit2 import InterimResult, TestCase

from agent.testing.frames import clean_path, own_frames
from agent.testing.junit.message import MESSAGE_LIMIT, failure_message
from agent.testing.report import Case, Status
from agent.text import shorten

OUTPUT_LIMIT = 600

_STATUS_WORDS: dict[str, Status] = {
    **dict.fromkeys(("disabled", "skipped", "skip", "ignored", "notrun", "pending", "suppressed"), "skipped"),
    **dict.fromkeys(("failed", "fail", "failure"), "failed"),
    **dict.fromkeys(("errored", "error", "timeout", "crashed"), "errored"),
}
_LOAD_FAILURE = re.compile(
    r"collection failure|Test suite failed to run|\[(?:build|setup) failed\]|unittest\.loader\.|Failed to import test"
    r"|An error occurred while loading|initializationError|^LoadError$",
    re.MULTILINE,
)
_COULD_NOT_START = re.compile(r"Unable to find executable|Required Files Missing|Fixture dependency failed")
_SOURCE_FILE = re.compile(r"[^\s:]+\.(?:[cm]?[jt]sx?|py|rb|php|t|exs|feature|bats)")


@dataclass(slots=True, eq=False)
class SuiteScope:
    """A `<testsuite>`, as far as its cases need it."""

    path: str = ""
    """Its name, after those of the suites around it."""
    file: str | None = None


def bare_case(attributes: Mapping[str, str], scope: SuiteScope) -> Case:
    """Make a case of its attributes. For most cases that is all there is, so this is the reader's hot path."""
    get = attributes.get
    name, classname = get("name", ""), get("classname", "")
    owner = classname if classname and classname != "test" else scope.path  # node:test calls every class "test"
    try:
        seconds = float(get("time") or 0)
    except ValueError:
        seconds = _local_seconds(attributes["time"])
    # Darner's own reporters give the runner's id for the test as `selector`.
    case = Case(
        get("selector") or (f"{owner}::{name}" if owner else name), name, classname, "passed", scope.file, None, seconds
    )
    if len(attributes) > 3 or "time" not in attributes or not classname:
        _add_rare_attributes(case, attributes)
    return case


def add_results(case: Case, element: Element, *, detailed: bool = True) -> None:
    """Fills in what the children of the case's element say."""
    parsed = TestCase.fromelem(element)  # type: ignore[no-untyped-call]
    entries = list(parsed)
    faults: list[Result] = [entry for entry in entries if isinstance(entry, Failure | Error)]
    skip = next((entry for entry in entries if isinstance(entry, Skipped)), None)
    retried = next((entry for entry in entries if isinstance(entry, InterimResult)), None)
    if faults:
        case.status = "failed" if any(isinstance(fault, Failure) for fault in faults) else "errored"
        printed = "\n".join(filter(None, (parsed.system_out, parsed.system_err))).strip() if detailed else ""
        _explain(case, faults, printed, detailed)
    elif skip is not None:
        case.message = shorten((skip.message or skip.text or "").strip(), 200)
        # CTest files a test that could not start under "skipped", though it fails the run.
        case.status = "errored" if _COULD_NOT_START.match(case.message) else "skipped"
        case.failed_to_load = case.broken
    elif retried is not None:
        case.flaky = case.status == "passed"
        case.message = failure_message(retried.message or "", retried.type or "", retried.stack_trace or "")


def source_file(name: str) -> str | None:
    """Return the name as a path if it is one, as with runners that have no `file` attribute."""
    return clean_path(name) if len(name) < 300 and _SOURCE_FILE.fullmatch(name) else None


def _explain(case: Case, faults: list[Result], printed: str, detailed: bool) -> None:
    first = faults[0]
    signs = f"{case.classname}\n{case.name}\n{first.type}\n{(first.message or '')[:80]}\n{(first.text or '')[:80]}"
    named_for_file = case.name == case.classname and source_file(case.name) is not None
    case.failed_to_load = named_for_file or bool(_LOAD_FAILURE.search(signs))
    if not detailed:
        case.message = (first.message or first.text or "").strip()[:120]
        return
    messages = (failure_message(fault.message or "", fault.type or "", fault.text or "") for fault in faults)
    case.message = shorten("\n".join(dict.fromkeys(messages)), MESSAGE_LIMIT)
    case.output = printed[-OUTPUT_LIMIT:]
    case.frames = own_frames(first.text or "") or own_frames(first.message or "") or own_frames(printed[-4000:])
    _place(case)


def _place(case: Case) -> None:
    case.file = case.file or source_file(case.classname) or source_file(case.name) or _file_from_frames(case)
    if case.file:
        lines = (frame.line for frame in case.frames if f"/{frame.path}".endswith(f"/{case.file}"))
        case.line = next(lines, case.line)


def _file_from_frames(case: Case) -> str | None:
    """Guess a test's file: the frame in a file that its class is named after, or else the outermost."""
    names = set(re.split(r"[.$\\:/]", case.classname or case.name))
    for frame in case.frames:
        if frame.path.rpartition("/")[2].partition(".")[0] in names:
            return frame.path
    return case.frames[-1].path if case.frames else None


def _add_rare_attributes(case: Case, attributes: Mapping[str, str]) -> None:
    line = attributes.get("line") or attributes.get("lineno") or ""
    if file := attributes.get("file") or attributes.get("filename"):
        path, _, suffix = file.rpartition(":")
        file, line = (path, suffix) if path and suffix.isdecimal() else (file, line)
        case.file = clean_path(file) if "\\" in file or file.startswith(("./", "file:")) else file
    if line.isdecimal() and len(line) < 10:
        case.line = int(line)
    for key in ("result", "status"):
        case.status = _STATUS_WORDS.get(attributes.get(key, "").lower(), case.status)


def _local_seconds(text: str) -> float:
    """Parse `1,234.5` and `0,5`, which JVM reporters write in the machine's locale."""
    try:
        return float(text.replace(",", "" if "." in text else ".").removesuffix("s"))
    except ValueError:
        return 0.0
