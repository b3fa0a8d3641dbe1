"""What Maven and Gradle share."""

import re
from dataclasses import replace

from agent.testing.report import Case, Report
from agent.testing.runners.base import Runner, RunnerJob
from agent.testing.runners.compiler import compile_errors
from agent.testing.selection import Target

_SOURCE = re.compile(r"(?:^|.*/)src/\w+/(?:java|kotlin|groovy|scala)/(?P<path>.+?)(?P<ending>\.\w+)?$")


class JvmRunner(Runner):
    ecosystem = "jvm"

    def narrows(self, job: RunnerJob) -> bool:
        return all(class_and_method(target)[0] for target in job.targets)

    def explain(self, output: str, job: RunnerJob) -> list[Report]:
        return compile_errors(output, job.locator)

    def refine(self, report: Report, job: RunnerJob) -> Report:
        """Reports name classes and packages; this finds their files."""
        files = job.copy.files.glob(f"{job.folder}/**/src/*/*/**/*.*".removeprefix("./"))
        sources = {found["path"]: file for file in files if (found := _SOURCE.match(file)) and found["ending"]}
        return replace(report, cases=[_in_files(case, sources) for case in report.cases])


def class_and_method(target: Target) -> tuple[str, str]:
    """The class may be a pattern, and is empty if unknown. The method is empty for a whole class."""
    method = re.match(r"\w+(?=$|[(\[{])", target.name)  # a display name selects nothing
    if target.owner:
        return target.owner, method[0] if method else ""
    if target.file:
        source = _SOURCE.match(target.file)
        return (source["path"].replace("/", ".") + ("" if source["ending"] else ".*") if source else ""), ""
    owner, _, name = target.name.partition("#")
    package, _, last = owner.rpartition(".")
    return (package or "*", last) if not name and last[:1].islower() else (owner, name)


def _in_files(case: Case, sources: dict[str, str]) -> Case:
    frames = tuple(frame._replace(path=sources.get(frame.path.rpartition(".")[0], frame.path)) for frame in case.frames)
    return replace(case, file=sources.get(case.classname.partition("$")[0].replace(".", "/"), case.file), frames=frames)
