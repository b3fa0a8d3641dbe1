"""`dotnet test`, through the TRX report that its SDK has built in."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import BinaryIO
from xml.etree import ElementTree

from agent.testing.frames import own_frames
from agent.testing.junit.message import failure_message
from agent.testing.junit.source import xml_chunks
from agent.testing.report import Case, Report, Status
from agent.testing.runners.base import Folder, Runner, RunnerJob, numbered
from agent.testing.runners.compiler import compile_errors
from agent.testing.selection import Target
from gates.commands.shell import Call, quoted
from gates.paths import is_test_code

_STATUSES: dict[str, Status] = {
    "Passed": "passed",
    "Failed": "failed",
    "NotExecuted": "skipped",
    "Inconclusive": "skipped",
}
_CLASS = re.compile(r"\bclass\s+(\w+)")


class DotnetTest(Runner):
    name = "dotnet test"
    ecosystem = "dotnet"
    program = "dotnet"
    subcommand = "test"

    def detect(self, folder: Folder) -> str | None:
        projects = sorted(path for path in folder.files if path.endswith((".csproj", ".fsproj")))
        tests = [
            path for path in projects if re.search(r"Microsoft\.NET\.Test\.Sdk|xunit|NUnit|MSTest", folder.text(path))
        ]
        solutions = sorted(path for path in folder.files if re.fullmatch(r"[^/]+\.slnx?", path))
        if not tests or (folder.has_package and not solutions):
            return None
        return " && ".join(f"dotnet test {path}" for path in quoted(*(solutions[:1] or tests)))

    def narrows(self, job: RunnerJob) -> bool:
        return all(_conditions(target, job) for target in job.targets)

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        own = words.index("--") if "--" in words else len(words)
        is_narrow = bool(job.targets) and self.narrows(job)
        dropped = ("--results-directory", *(("--filter",) if is_narrow else ()))
        pairs = zip(["", *words], words[:own], strict=False)
        kept = [word for before, word in pairs if before not in dropped and word.partition("=")[0] not in dropped]
        added = ["--logger", "trx", "--results-directory", job.path("trx")]
        if is_narrow:
            added += ["--filter", "|".join(each for target in job.targets for each in _conditions(target, job))]
        # What an earlier step built is another tree's.
        return [*("--no-restore" if word == "--no-build" else word for word in kept), *quoted(*added), *words[own:]]

    def read(self, job: RunnerJob) -> list[Report]:
        reports = []
        for path in job.copy.exchange.glob(f"{job.name}/trx/*.trx"):
            with job.copy.exchange.open(path) as stream:
                reports.append(read_trx(stream))
        return reports

    def refine(self, report: Report, job: RunnerJob) -> Report:
        sources = [path for path in job.copy.tracked_paths() if path.endswith(".cs") and is_test_code(path)]
        files = {name: path for path in sources for name in _CLASS.findall(job.text(path))}
        cases = [
            replace(case, file=files.get(re.split(r"[.+]", case.classname)[-1], case.file)) for case in report.cases
        ]
        return replace(report, cases=cases)

    def explain(self, output: str, job: RunnerJob) -> list[Report]:
        return compile_errors(output, job.locator)


def read_trx(stream: BinaryIO) -> Report:
    """The cases of a TRX file. A run that was aborted, or a file that is damaged, has a problem."""
    try:
        root = ElementTree.fromstringlist(list(xml_chunks(stream)))
    except ElementTree.ParseError as error:
        return Report(problems=[f"The TRX report is cut off or damaged ({error})."])
    methods = {test.get("id"): test.find("{*}TestMethod") for test in root.iterfind("{*}TestDefinitions/{*}UnitTest")}
    results = sorted(root.iterfind("{*}Results/{*}UnitTestResult"), key=lambda result: result.get("testName", ""))
    cases = numbered(_case(result, methods.get(result.get("testId"))) for result in results)
    notices = (each.text or "" for each in root.iterfind("{*}ResultSummary/{*}RunInfos/{*}RunInfo/{*}Text"))
    return Report(cases, [notice.strip()[:300] for notice in notices if "test run was aborted" in notice])


def _case(result: ElementTree.Element, method: ElementTree.Element | None) -> Case:
    owner = "" if method is None else method.get("className", "").partition(",")[0]
    name = result.get("testName", "").removeprefix(f"{owner}.")
    case = Case(f"{owner}::{name}", name, owner, _STATUSES.get(result.get("outcome", ""), "errored"))
    if time := re.fullmatch(r"(\d+):(\d+):(\d+(?:\.\d+)?)", result.get("duration", "")):
        case.seconds = 3600 * int(time[1]) + 60 * int(time[2]) + float(time[3])
    if case.broken:
        case.message = failure_message("", "", result.findtext(".//{*}ErrorInfo/{*}Message") or "")
        case.frames = own_frames(result.findtext(".//{*}ErrorInfo/{*}StackTrace") or "")
    return case


def _conditions(target: Target, job: RunnerJob) -> list[str]:
    """Filters for the target. Its method is named only where the name is surely not a title for display."""
    if target.owner and not target.owner.endswith(".cs"):
        method = re.match(r"\w+(?=$| ?\()", target.name)
        return [f"FullyQualifiedName~{target.owner}.{method[0] if method else ''}"]
    if target.file:
        is_source = posixpath.splitext(target.file)[1] == ".cs"
        return [f"FullyQualifiedName~{name}" for name in _CLASS.findall(job.text(target.file))] if is_source else []
    return [f"FullyQualifiedName~{target.name}"] if re.fullmatch(r"[\w.]+", target.name) else []
