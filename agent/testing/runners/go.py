"""`go test`, read from its `-json` events."""

import json
import posixpath
import re
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import replace

from agent.testing.frames import own_frames
from agent.testing.junit.message import failure_message
from agent.testing.report import Case, Report, Status, worse
from agent.testing.runners.base import Folder, Runner, RunnerJob, capture, captured_lines, escape
from agent.testing.selection import Target
from gates.commands.shell import Call, ShellArguments, quoted, word_set

_VALUED = word_set(
    "-run -skip -count -timeout -tags -p -parallel -cpu -coverprofile -covermode -coverpkg -ldflags -gcflags -mod "
    "-vet -shuffle -bench -benchtime -exec -o -C"
)
_STATUSES: dict[str, Status] = {"pass": "passed", "fail": "failed", "skip": "skipped"}
_TEST_FUNCTION = re.compile(r"^func ((?:Test|Example|Fuzz)\w*)\(", re.MULTILINE)
_NOT_BUILT = re.compile(r"FAIL\s+(\S+) \[(?:build|setup) failed\]")
_RUNTIME_NOISE = re.compile(r"goroutine \d+|created by |[\w./*()\[\]-]+\(.*\)$|\t/|FAIL\b|exit status|\[signal ")
_KEPT_LINES = 200


class GoTest(Runner):
    name = "go test"
    ecosystem = "go"
    program = "go"
    subcommand = "test"

    def detect(self, folder: Folder) -> str | None:
        return "go test ./..." if "go.mod" in folder.files else None

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        own = words.index("-args") if "-args" in words else len(words)
        given = ShellArguments.parse([word for word in words[:own] if word], _VALUED)
        packages = list(given.operands) or (["./..."] if "{tests}" in call.words else [])
        dropped = ["-json", "-count", "-failfast", *(["-p", "-parallel", "-shuffle"] if job.in_order else [])]
        added = ["-json", "-count=1", *(["-p=1", "-parallel=1"] if job.in_order else [])]
        if job.targets:
            dropped.append("-run")
            packages = quoted(*dict.fromkeys(_package(target, job) for target in job.targets))
            names = [_test_names(target, job) for target in job.targets]
            if all(target.name for target in job.targets):  # Single tests repeat a run that was vetted.
                dropped.append("-vet")
                added.append("-vet=off")
            if all(names):
                added += quoted(f"-run=^({'|'.join(dict.fromkeys(escape(name) for each in names for name in each))})$")
        return [*given.options_without(*dropped), *added, *packages, *words[own:], capture(job)]

    def read(self, job: RunnerJob) -> list[Report]:
        cases = read_events(captured_lines(job))
        declared = {package: _declarations(package, job) for package in {case.classname for case in cases}}
        return [Report([_in_file(case, declared[case.classname], job) for case in cases])] if cases else []


def read_events(lines: Iterable[str]) -> list[Case]:
    cases: dict[tuple[str, str], Case] = {}
    printed: defaultdict[tuple[str, str], deque[str]] = defaultdict(lambda: deque(maxlen=_KEPT_LINES))
    running: dict[tuple[str, str], None] = {}
    compiler = printed["", ""]
    for line in lines:
        event = _event(line)
        package, test = key = str(event.get("Package", "")), str(event.get("Test", ""))
        action, output = event.get("Action"), str(event.get("Output", "")).rstrip("\n")
        if unbuilt := _NOT_BUILT.match(output):
            cases[unbuilt[1], ""] = replace(_case(unbuilt[1], "", "errored", compiler), failed_to_load=True)
        elif action in ("output", "build-output"):
            printed[key].append(output)
        elif action == "run":
            running[key] = None
        elif action in _STATUSES and test:
            running.pop(key, None)
            case = _case(package, test, _STATUSES[str(action)], printed.pop(key, ()))
            case.seconds = elapsed if isinstance(elapsed := event.get("Elapsed"), float) else 0.0
            cases[key] = worse(cases[key], case) if key in cases else case
        elif action == "fail" and not any(case.broken and case.classname == package for case in cases.values()):
            cases[key] = _case(package, "", "errored", printed[key])  # it crashed outside any test
    for package, test in running:
        cases.pop((package, ""), None)
        cases[package, test] = _case(
            package, test, "errored", ["The process ended during this test.", *printed[package, test]]
        )
    return list(cases.values())


def _event(line: str) -> dict[str, object]:
    """Before Go 1.24 the compiler's messages come as plain text between the events."""
    try:
        event = json.loads(line)
    except ValueError:
        event = None
    return event if isinstance(event, dict) else {"Action": "output", "Output": line}


def _case(package: str, test: str, status: Status, printed: Iterable[str]) -> Case:
    case = Case(f"{package}::{test}" if test else package, test or package, package, status)
    if case.broken:
        lines = list(printed)
        words = "\n".join(line for line in lines if not _RUNTIME_NOISE.match(line))
        case.message = failure_message("", "", words) or "It printed nothing; see its subtests, if it has any."
        case.frames = own_frames("\n".join(lines))
    return case


def _folder_of(package: str, job: RunnerJob) -> str:
    module = re.search(r"^module\s+\"?([^\s\"]+)", job.text(f"{job.folder}/go.mod"), re.MULTILINE)
    return posixpath.normpath(f"{job.folder}/{package.removeprefix(module[1]) if module else package}")


def _declarations(package: str, job: RunnerJob) -> dict[str, str]:
    """Each test function's file, which the events do not give."""
    files = job.copy.files.glob(posixpath.normpath(f"{_folder_of(package, job)}/*_test.go"))
    return {name: file for file in files for name in _TEST_FUNCTION.findall(job.text(file))}


def _in_file(case: Case, declared: dict[str, str], job: RunnerJob) -> Case:
    frames = tuple(
        frame
        if "/" in frame.path
        else frame._replace(path=posixpath.normpath(f"{_folder_of(case.classname, job)}/{frame.path}"))
        for frame in case.frames
    )
    blamed = next((frame.path for frame in frames if case.failed_to_load and frame.path.endswith("_test.go")), None)
    return replace(case, file=declared.get(case.name.partition("/")[0], blamed), frames=frames)


def _package(target: Target, job: RunnerJob) -> str:
    if not target.file:
        return target.owner or "./..."
    if target.file.endswith(".go"):
        return f"./{job.relative(posixpath.dirname(target.file))}"
    return f"./{job.relative(target.file)}/..."


def _test_names(target: Target, job: RunnerJob) -> list[str]:
    """Top-level functions: one pattern cannot pick different subtests of different tests."""
    if target.name and target.name != target.owner:
        return [target.name.partition("/")[0]]
    is_test_file = target.file and target.file.endswith("_test.go") and not target.owner
    return _TEST_FUNCTION.findall(job.text(target.file)) if target.file and is_test_file else []
