"""What Darner needs to know about a test runner."""

import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import resources

from agent.config.text import decode
from agent.errors import BadInput
from agent.testing.frames import Locator, own_frames
from agent.testing.junit.message import failure_message
from agent.testing.junit.parser import NotJUnit
from agent.testing.junit.read import read_report
from agent.testing.report import Case, Report
from agent.testing.selection import Target
from agent.workspace.copy import Copy
from agent.workspace.files import Files
from gates.commands.shell import Call
from gates.commands.wrappers import Read


@dataclass(frozen=True)
class Folder:
    """A folder of a tree, in which a runner looks for its project."""

    path: str
    files: frozenset[str]
    """Everything below it, relative to it."""
    read: Read

    @property
    def has_package(self) -> bool:
        """It is a package of a language with runners of its own, whose CI may never set up a second kind of test."""
        return not self.files.isdisjoint(
            ("pyproject.toml", "setup.py", "package.json", "go.mod", "Cargo.toml", "pom.xml")
        )

    def text(self, name: str) -> str:
        return decode(self.read(posixpath.normpath(f"{self.path}/{name}")) or b"") if name in self.files else ""


@dataclass(frozen=True)
class RunnerJob:
    """One run of a suite."""

    copy: Copy
    folder: str
    """Where the runner starts, relative to the repository."""
    name: str
    """This run's own folder in the copy's exchange."""
    locator: Locator
    targets: Sequence[Target] = ()
    in_order: bool = False
    streams: bool = True
    """Whether a runner that reports only at its end is given a reporter for the time until then."""

    def path(self, name: str) -> str:
        """Where a file of this run is, inside the sandbox."""
        return f"{self.copy.exchange_path}/{self.name}/{name}"

    def write(self, name: str, data: bytes) -> str:
        self.copy.exchange.write(f"{self.name}/{name}", data)
        return self.path(name)

    def install(self, reporter: str, name: str | None = None) -> str:
        source = resources.files("agent.testing").joinpath("reporters", reporter)
        return self.write(name or reporter, source.read_bytes())

    def relative(self, path: str) -> str:
        return posixpath.relpath(f"/{path}", f"/{self.folder}")

    def text(self, path: str) -> str:
        """A file of the copy; empty if it is missing."""
        return decode(read_if_present(self.copy.files, path) or b"")


class Runner:
    """A subclass names its program and changes its arguments; the rest is optional."""

    name: str
    ecosystem: str
    """A folder gets at most one suite from each."""
    program: str
    """A pattern for the program's base name."""
    subcommand: str = ""
    """The word after the program, for one that does more than test."""
    reports: tuple[str, ...] = ()
    """Where it writes JUnit XML in the tree, if it cannot be told to write elsewhere."""

    def detect(self, folder: Folder) -> str | None:
        """The command for the project in this folder, if it is one for this runner."""
        return None

    def find(self, call: Call) -> int | None:
        """Where the runner's arguments start, if the call is to this runner."""
        start = call.after(self.program)
        if start is None or not self.subcommand:
            return start
        return start + 1 if call.words[start : start + 1] == (self.subcommand,) else None

    def setup(self, job: RunnerJob) -> list[str]:
        """Places its reporter, and gives shell lines to run before the command."""
        return []

    def launcher(self, words: Sequence[str], job: RunnerJob) -> list[str]:
        """The shell words before its arguments: variables, launchers and the program itself."""
        return list(words)

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        """Shell words that make it report, continue after failures and run only the job's targets."""
        return list(words)

    def narrows(self, job: RunnerJob) -> bool:
        """Whether it can run the targets without all the rest."""
        return True

    def read(self, job: RunnerJob) -> list[Report]:
        return read_all(job.copy.exchange, job.copy.exchange.glob(f"{job.name}/report-*.xml"))

    def refine(self, report: Report, job: RunnerJob) -> Report:
        """Adds what its reports leave out, such as each test's file."""
        return report

    def explain(self, output: str, job: RunnerJob) -> list[Report]:
        """What the output of a failed run says that no report does."""
        return []


def read_all(files: Files, paths: Sequence[str]) -> list[Report]:
    reports = []
    for path in sorted(paths):
        with suppress(NotJUnit, BadInput), files.open(path) as stream:
            reports.append(read_report(stream, "The report" if len(paths) == 1 else posixpath.basename(path)))
    return reports


def read_if_present(files: Files, path: str) -> bytes | None:
    try:
        return files.read(posixpath.normpath(path))
    except (BadInput, OSError):
        return None


def capture(job: RunnerJob) -> str:
    """A redirection for a runner whose output is its report: the sandbox would keep only the output's ends."""
    return f">> {shlex.quote(job.path('output.txt'))} 2>&1"


def captured_lines(job: RunnerJob) -> Iterator[str]:
    path = f"{job.name}/output.txt"
    if job.copy.exchange.exists(path):
        with job.copy.exchange.open(path) as stream:
            while line := stream.readline(1 << 20):
                yield line.decode(errors="replace").rstrip("\r\n")


def escape(name: str) -> str:
    """As `re.escape`, but only with escapes that Go and JavaScript accept too."""
    return re.sub(r"[\\^$.*+?()[\]{}|]", r"\\\g<0>", name)


def target_files(job: RunnerJob) -> list[str]:
    """The targets' files, from the job's folder. Empty if any target's file is unknown, since it could be in any."""
    files = [target.file for target in job.targets if target.file]
    if len(files) < len(job.targets):
        return []
    return list(dict.fromkeys(posixpath.normpath(job.relative(file)) for file in files))


def target_pairs(job: RunnerJob) -> list[tuple[str, str]]:
    """Each target's file and name, for a reporter that selects. Either is empty where any will do."""
    return [
        ("" if target.file in (None, ".") else str(target.file), without_number(target.name)) for target in job.targets
    ]


def numbered(cases: Iterable[Case]) -> list[Case]:
    """The cases with unique ids: a namesake's ends in its number."""
    seen = Counter[str]()
    unique = []
    for case in cases:
        seen[case.id] += 1
        unique.append(replace(case, id=f"{case.id} ({seen[case.id]})") if seen[case.id] > 1 else case)
    return unique


def without_number(name: str) -> str:
    return re.sub(r" \(\d+\)$", "", name)


def unloadable(file: str, error: str) -> Case:
    """The case for a test file that did not load, from what the runner printed about it."""
    message, frames = failure_message("", "", error), own_frames(error)
    return Case(file, file, file, "errored", file, message=message, frames=frames, failed_to_load=True)
