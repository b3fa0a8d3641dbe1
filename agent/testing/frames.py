"""Finds frames in stack traces of any language, as a runner prints them or as a person quotes them."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from agent.testing.report import Case, Frame

MAX_FRAMES = 5

_PYTHON = re.compile(r'\s*File "(?P<path>[^"]+)", line (?P<line>\d{1,9})(?:, in (?P<function>.+))?')
_PYTEST = re.compile(r"(?P<path>[^\s:]+\.pyx?):(?P<line>\d{1,9}):(?: in (?P<function>\S+)| [\w.]*)?$")
_JVM = re.compile(r"\bat (?:\S*/)?(?P<owner>[\w.$]+)\.(?P<function>[^.(]+)\((?P<file>\w+\.\w+):(?P<line>\d{1,9})\)")
_DOTNET = re.compile(r"\s*at (?P<function>[^(]+)\(.*\) in (?P<path>.+):line (?P<line>\d{1,9})")
_NODE = re.compile(r"\s*at (?:async )?(?P<function>[^(]+) \((?P<path>[^()]+?):(?P<line>\d{1,9}):\d+\)")
_RUBY = re.compile(r"\s*(?:from |# )?(?P<path>[^\s:]+):(?P<line>\d{1,9}):in [`'](?P<function>[^']*)'")
_ANYWHERE = re.compile(
    r"(?:^|(?<=[\s(\['\"]))(?P<path>(?:[A-Za-z]:|\w+://)?[\w./\\@~+-]+\.(?:[cm]?[jt]sx?|py|go|rs|rb|php|phpt|exs?|erl"
    r"|java|kts?|scala|groovy|cs|fs|swift|dart|lua|c|cc|cpp|cxx|h|hpp|m|mm|t|pm|pl|vue|svelte|feature|sh|bash|bats|zig|hs))"
    r"(?::\[?|\(|\nLine: |(?:,| on)? line )(?P<line>\d{1,9})"
)
_FOREIGN_PATH = re.compile(
    r"(?:^|/)(?:site-packages|dist-packages|node_modules|vendor|gems|\.cargo|\.rustup|_pytest|pkg/mod)/"
    r"|^(?:node:|ext:|https?:|internal/|<|/rustc/|/usr/(?:local/)?(?:lib|libexec|share|go|include)/|/opt/hostedtoolcache/)"
    r"|/lib/python\d|/src/(?:runtime|testing|reflect)/\w+\.(?:go|s)$|__cypress/"
)
_FOREIGN_PACKAGE = re.compile(
    r"(?:javax?|jdk|sun|com\.sun|junit|kotlinx?|scala|groovy|worker\.org|org\.(?:junit|testng|gradle|opentest4j|assertj"
    r"|hamcrest|mockito|spockframework|scalatest|codehaus|springframework|apache\.(?:maven|tools)))\."
)
_STACK_LINE = re.compile(
    r"\s*(?:at \S.*[:)\d>]\s*\{?$|\u276f .*:\d+|\.\.\. \d+ (?:more|lines)|(?:# )?\S+:\d+:in [`']|/\S+:\d+$)"
)
# What people paste is indented, shortened and mixed with prose, so these ask for less.
_FILE = r"[\w.@+/\\-]+\.[A-Za-z]\w{0,5}"
_PLACE = re.compile(rf"(?<![\w.@+/\\-])({_FILE})(?![\w/])(?:(?::|#L|\(|\", line | on line |:line )(\d{{1,7}}))?")
_QUOTED_PYTHON = re.compile(
    rf"""File\ "(?P<path>[^"\n]+)",\ line\ (?P<line>\d{{1,7}})(?:,\ in\ (?P<function>\S+))?
       | ^(?:File\ )?[^\s]*?(?<![\w.@+/\\-])(?P<short>{_FILE}) (?::(?P<at>\d{{1,7}}))? [:,]?\ in\ (?P<inside>[\w.<>]+)
    """,
    re.VERBOSE | re.MULTILINE,
)
_QUOTED_OTHER = re.compile(r"^\s*(?:at |from |#\d+ |\d+: |--> |/|thread '|[\w./-]+:\d+)")
_NAMELESS = re.compile(r"<anonymous>|^block\b|<(?:top|main|class:|module:)")
_LONGEST_LINE = 400


def is_stack_line(line: str) -> bool:
    """Whether a line is only a frame, and says nothing else."""
    return bool(_STACK_LINE.match(line[:_LONGEST_LINE]))


def own_frames(trace: str) -> tuple[Frame, ...]:
    """Frames outside libraries and runtimes, innermost first."""
    lines = [line[:_LONGEST_LINE] for line in trace.replace("\nLine: ", ":").splitlines()]
    frames = list(_python_frames(lines))[::-1] or [frame for line in lines if (frame := _frame(line))]
    own = {frame[:2]: frame for frame in frames if not _FOREIGN_PATH.search(frame.path)}
    kept = list(own.values())
    # The outermost frame is the test itself.
    return tuple(kept if len(kept) <= MAX_FRAMES else [*kept[: MAX_FRAMES - 1], kept[-1]])


def quoted_frames(text: str) -> list[Frame]:
    """Every frame in a person's text, innermost first. Python alone prints the innermost last."""
    python, others = [], []
    for line in text.splitlines():
        if found := _JVM.search(line):
            others.append(_jvm_frame(found))
        elif (found := _QUOTED_PYTHON.search(line)) and (path := found["path"] or found["short"]).endswith(".py"):
            function = (found["function"] or found["inside"] or "").rpartition(".")[2]
            python.append(Frame(path.replace("\\", "/"), int(found["line"] or found["at"] or 0), function))
        elif _QUOTED_OTHER.match(line):
            others += [place for place in quoted_places(line) if place.line][:1]
    return python[::-1] + others


def quoted_places(text: str) -> list[Frame]:
    """Whatever looks like a file's path in a person's text, with its line or else 0."""
    return [Frame(path.replace("\\", "/"), int(line or 0)) for path, line in _PLACE.findall(text)]


def python_statement(lines: Sequence[str]) -> str:
    """The source line of the innermost frame that is the project's own, in a traceback of Python or of pytest."""
    statement = marked = ""
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if line.startswith("> "):  # pytest marks the line in a listing, and gives its place afterwards.
            marked = line[1:]
        elif frame := next(_python_frames([line[:_LONGEST_LINE]]), None):
            source = following if following.startswith("    ") and (frame.function or not marked) else marked
            if source and not _FOREIGN_PATH.search(frame.path):
                statement = source
            marked = ""
    return (statement or marked).strip()


def _python_frames(lines: Sequence[str]) -> Iterator[Frame]:
    for line in lines:
        if ".py" in line and (found := _PYTHON.match(line.removeprefix("E ")) or _PYTEST.match(line)):
            yield Frame(clean_path(found["path"]), int(found["line"]), found["function"] or "")


def _frame(line: str) -> Frame | None:
    if found := _JVM.match(line.lstrip()):
        return None if _FOREIGN_PACKAGE.match(found["owner"]) else _jvm_frame(found)
    if found := _NODE.match(line) or _DOTNET.match(line) or _RUBY.match(line):
        function = "" if _NAMELESS.search(found["function"]) else found["function"]
        return Frame(clean_path(found["path"]), int(found["line"]), function)
    if found := _ANYWHERE.search(line):
        return Frame(clean_path(found["path"]), int(found["line"]))
    return None


def _jvm_frame(found: re.Match[str]) -> Frame:
    package = found["owner"].split(".")[:-1]
    return Frame("/".join([*package, found["file"]]), int(found["line"]), found["function"])


def clean_path(path: str) -> str:
    return posixpath.normpath(re.sub(r"^(?:file://|webpack://[^/]*/)", "", path.replace("\\", "/")))


class Locator:
    """Turns paths as a runner printed them into paths of the repository."""

    def __init__(self, exists: Callable[[str], bool], root: str, folders: Sequence[str] = (".",)) -> None:
        self._exists = exists
        self._root = root.rstrip("/") + "/"
        self._folders = [*folders, "."]
        self._known: dict[str, str | None] = {}

    def find(self, path: str) -> str | None:
        if path not in self._known:
            inside = (candidate for candidate in self._candidates(path) if not candidate.startswith(("..", "/")))
            self._known[path] = next(filter(self._exists, inside), None)
        return self._known[path]

    def place(self, case: Case) -> Case:
        """The case with repository paths. Frames elsewhere are dropped, unless there are no others."""
        if not case.file and not case.frames:
            return case
        frames = tuple(frame._replace(path=path) for frame in case.frames if (path := self.find(frame.path)))
        file = (self.find(case.file) or case.file) if case.file else None
        line = next((frame.line for frame in frames if frame.path == file), case.line)
        return replace(case, file=file, line=line, frames=frames or case.frames)

    def _candidates(self, path: str) -> Iterator[str]:
        if path.startswith(self._root):
            yield path.removeprefix(self._root)
        elif path.startswith("/") or path[1:3] == ":/":  # written on another machine
            parts = path.split("/")
            yield from ("/".join(parts[start:]) for start in range(1, len(parts)))
        else:
            yield from (posixpath.normpath(f"{folder}/{path}") for folder in self._folders)
