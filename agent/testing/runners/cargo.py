"""`cargo test`. Stable Rust has no machine-readable output, so its plain output is read."""

import posixpath
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from agent.testing.frames import own_frames
from agent.testing.junit.message import failure_message
from agent.testing.report import Case, Report, Status
from agent.testing.runners.base import Folder, Runner, RunnerJob, capture, captured_lines
from agent.testing.runners.compiler import compile_errors
from agent.testing.selection import Target
from agent.text import strip_ansi
from gates.commands.shell import Call, ShellArguments, quoted, word_set

VALUED = word_set(
    "-p --package --exclude -F --features --test --bin --example --bench --target --target-dir --manifest-path -j "
    "--jobs --profile --color --config --test-threads --skip --format -E --filterset -P --retries --cargo-profile"
)
_STATUSES: dict[str, Status] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_BINARY = re.compile(
    r"\s+Running (?:unittests )?(?P<source>\S+) \(.*/(?P<name>[^/]+)-\w+\)|\s+Doc-tests (?P<crate>\S+)"
)
_RESULT = re.compile(
    r"test (?P<name>.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. ?(?P<status>ok|FAILED|ignored)?"
)
_DOC_LINE = re.compile(r" ?\(line \d+\)")
_TEST_FUNCTION = re.compile(r"#\[[\w:]*test\b[^\n]*\s*(?:#\[[^\n]*\s*)*(?:pub )?(?:async )?fn (\w+)")


class RustRunner(Runner):
    ecosystem = "rust"
    program = "cargo"

    def narrows(self, job: RunnerJob) -> bool:
        return all(name_filters(target, job) for target in job.targets)

    def explain(self, output: str, job: RunnerJob) -> list[Report]:
        return compile_errors(output, job.locator)


class Cargo(RustRunner):
    name = "cargo test"

    def detect(self, folder: Folder) -> str | None:
        if "Cargo.toml" not in folder.files:
            return None
        return "cargo test --workspace" if "[workspace" in folder.text("Cargo.toml") else "cargo test"

    def find(self, call: Call) -> int | None:
        return after_subcommand(call, "test")

    def arguments(self, words: Sequence[str], job: RunnerJob, call: Call) -> list[str]:
        split = words.index("--") if "--" in words else len(words)
        cargo, harness = ShellArguments.parse(words[:split], VALUED), ShellArguments.parse(words[split + 1 :], VALUED)
        filters = [*cargo.operands, *harness.operands]
        dropped = ["-q", "--quiet", "--nocapture", "--no-capture", "--format", "--no-fail-fast"]
        if job.targets and self.narrows(job):
            filters = quoted(*dict.fromkeys(name for target in job.targets for name in name_filters(target, job)))
            filters += ["--exact"] if are_whole_names(job.targets) else []
            dropped += ["--exact", "--test", "--lib"]
        if job.in_order:
            dropped.append("--test-threads")
            filters.append("--test-threads=1")
        options = cargo.options_without(*dropped)
        return [*options, "--no-fail-fast", "--", *harness.options_without(*dropped), *filters, capture(job)]

    def read(self, job: RunnerJob) -> list[Report]:
        binaries = _read_binaries(strip_ansi(line) for line in captured_lines(job))
        return [binary.report(job) for binary in binaries]


def after_subcommand(call: Call, *subcommand: str) -> int | None:
    start = call.after("cargo")
    if start is None:
        return None
    start += call.words[start : start + 1] != () and call.words[start].startswith("+")  # a toolchain
    return start + len(subcommand) if call.words[start : start + len(subcommand)] == subcommand else None


def name_filters(target: Target, job: RunnerJob) -> list[str]:
    """Parts of test names, which is all that cargo selects by. Empty when there are none to give."""
    if target.name:
        return [target.name.split(" - ")[-1].split(" ")[0] or target.name.split(" ")[0]]
    return _TEST_FUNCTION.findall(job.text(target.file)) if target.file and target.file.endswith(".rs") else []


def are_whole_names(targets: Sequence[Target]) -> bool:
    """A name from a report is whole, unless it is a doc test's. As a part, `parses` would also run `parses_twice`."""
    return all(target.owner and re.fullmatch(r"[\w:]+", target.name) for target in targets)


def source_of(binary: str, source: str, test: str, job: RunnerJob) -> str | None:
    """The file of the test's module, or of the nearest module around it."""
    modules, home = test.split("::")[:-1], posixpath.dirname(source)
    paths = ["/".join([home, *modules[:length]]) for length in range(len(modules), 0, -1)]
    files = [*(f"{path}{ending}" for path in paths for ending in (".rs", "/mod.rs")), source]
    crates = [f"{parent}{name}/" for name in (binary, binary.replace("_", "-")) for parent in ("", "crates/")]
    return next(filter(None, (job.locator.find(crate + file) for crate in [*crates, ""] for file in files)), None)


@dataclass
class _Binary:
    name: str
    source: str
    statuses: dict[str, Status] = field(default_factory=dict)
    printed: dict[str, deque[str]] = field(default_factory=dict)
    finished: bool = False

    def report(self, job: RunnerJob) -> Report:
        cases: dict[str, Case] = {}
        for test in sorted(self.statuses, key=lambda name: (len(name), name)):
            case = self._case(test, job)
            while case.id in cases:  # several examples in one item's documentation
                case = replace(case, id=f"{case.id}'")
            cases[case.id] = case
        return Report(list(cases.values()), [] if self.finished else [f"The tests of {self.name} stopped halfway."])

    def _case(self, test: str, job: RunnerJob) -> Case:
        name = _DOC_LINE.sub("", test)  # the line would change with every edit above it
        file = source_of(self.name, self.source, test, job) if self.source else test.partition(" ")[0]
        case = Case(f"{self.name}::{name}", name, self.name, self.statuses[test], file)
        if case.broken:
            text = "\n".join(self.printed.get(test, ["The process ended during this test."]))
            case.message = failure_message("", "", re.sub(r"thread '.*'(?: \(\d+\))? panicked at \S+:\n", "", text))
            case.frames = own_frames(text)
        return case


def _read_binaries(lines: Iterable[str]) -> Iterator[_Binary]:
    binary: _Binary | None = None
    section: deque[str] | None = None
    for line in lines:
        if found := _BINARY.match(line):
            yield from [binary] if binary else []
            binary, section = _Binary(found["name"] or found["crate"], found["source"] or ""), None
        elif binary is None:
            continue
        elif heading := re.fullmatch(r"---- (.+) stdout ----", line):
            section = binary.printed[heading[1]] = deque(maxlen=200)
        elif line == "failures:" or line.startswith("test result: "):
            binary.finished, section = binary.finished or line != "failures:", None
        elif section is not None:
            section.append(line)
        elif result := _RESULT.match(line):
            binary.statuses[result["name"]] = _STATUSES.get(result["status"], "errored")
    yield from [binary] if binary else []
