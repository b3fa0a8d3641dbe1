"""Says what a call is for, by looking up in the table the program behind its launchers."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache

from gates.commands.launchers import ASSIGNMENT, LAUNCHERS, program_name
from gates.commands.purpose import Purpose, purpose_of_name
from gates.commands.shell import SHELLS, Call, calls
from gates.commands.table import TABLE, TASK_RUNNERS, VALUED_OPTIONS

__all__ = ["Program", "Purpose", "classify", "purpose_of_name", "script_started_by"]

_INTERPRETERS = {
    "python": "python",
    "node": "javascript",
    "tsx": "javascript",
    "ts-node": "javascript",
    "ruby": "ruby",
    "php": "php",
}
_RUN_FILES = frozenset({*SHELLS, "source", ".", "perl", "deno", "java"})
_BEFORE_A_TASK = frozenset({"run", "run-script", "task", "workspaces", "foreach", "run-many", "recursive"})
_UV_CHOICES = re.compile(
    r"(?<!\S)(?:--(?:locked|frozen|all-\S+|no-default-groups|no-dev|dev)\b"
    r"|(?:--extra|--(?:only-)?group|--python|-p|--package)[ =]\S+)"
)
_UV_OWN_ENVIRONMENT = re.compile(r"--with|-w$|--isolated|tool$")
_FETCHES = {"cargo": "cargo fetch", "go": "go mod download", "gotestsum": "go mod download", "dotnet": "dotnet restore"}
_MOST_TELLING_FIRST = (Purpose.PUBLISH, Purpose.TEST, Purpose.CHECK, Purpose.BUILD, Purpose.INSTALL, Purpose.FIX)


@dataclass(frozen=True)
class Program:
    """The program that a call starts in the end."""

    name: str
    """With its subcommands, as in `go test`."""
    purpose: Purpose
    ecosystem: str = ""
    start: int = 0
    """The index of its name among the call's words."""
    arguments_start: int = 0
    """The index after its name and subcommands."""
    by_name: bool = False
    """Only the name of a task or a script says what it is for, as in `make unit`."""
    fetches: str = ""
    """The command that downloads beforehand what this call would download as it goes."""


@dataclass(frozen=True)
class _Entry:
    ecosystem: str
    purpose: Purpose
    subcommands: tuple[frozenset[str], ...]
    arguments: str


def classify(call: Call) -> Program:
    """What a call is for, judged by its words alone. `wrappers.follow` also reads the files that it refers to."""
    if not call.starts:
        return Program("", Purpose.OTHER, start=len(call.words), arguments_start=len(call.words))
    program = _known(call) or _task(call) or _script(call)
    if program.name in ("test", "[", "[[", "diff") and (check := _nested_check(call)):
        return replace(check, start=program.start, arguments_start=program.arguments_start)
    arguments = call.values[program.arguments_start :]
    never_ends = program.purpose is Purpose.BUILD and "--watch" in arguments
    if never_ends or arguments in (("--version",), ("--help",), ("-V",), ("--info",)):
        return replace(program, purpose=Purpose.OTHER, by_name=False)
    return replace(program, fetches=_fetches(call, program))


def script_started_by(call: Call) -> int | None:
    """The index of the word that names the file which the call runs, as in `./check.sh` or `python tools/check.py`."""
    if not call.starts or call.inline_script():
        return None
    index = call.starts[-1]
    if program_name(call.values[index]) in _RUN_FILES:
        operands = (each for each in _operands(call, index) if call.values[each] not in ("run", "pipefail"))
        return next(operands, None)
    return index if re.search(r"[./]", call.values[index]) and call.values[index - 1] != "-m" else None


def _known(call: Call) -> Program | None:
    launcher = ""
    for start in call.starts:
        name = program_name(call.values[start])
        program = _look_up(call, start, name)
        # `yarn test` runs a script and not the shell's `test`, and `env` matters only if it starts nothing.
        is_task = program and not program.ecosystem and program.purpose is Purpose.OTHER and launcher in TASK_RUNNERS
        is_launching = program and name in ("env", "command") and start != call.starts[-1]
        if program and not is_task and not is_launching:
            return program
        launcher = name
    return None


def _look_up(call: Call, start: int, name: str) -> Program | None:
    operands = _operands(call, start)
    arguments = " ".join(call.values[start + 1 :])
    if name in ("yarn", "bundle") and not operands and arguments not in ("-v", "--version"):
        return Program(
            f"{name} install", Purpose.INSTALL, "ruby" if name == "bundle" else "javascript", start, start + 1
        )
    if name == "build" and call.values[start - 1] == "-m":
        name = "pyproject-build"
    for entry in _entries().get(name, ()):
        used = operands[: len(entry.subcommands)]
        subcommands = [call.values[index] for index in used]
        if len(used) < len(entry.subcommands) or not all(map(frozenset.__contains__, entry.subcommands, subcommands)):
            continue
        if not entry.arguments or re.search(rf"(?<!\S)(?:{entry.arguments})(?!\S)", arguments):
            return Program(
                " ".join([name, *subcommands]), entry.purpose, entry.ecosystem, start, max([start, *used]) + 1
            )
    return None


def _operands(call: Call, start: int) -> list[int]:
    """The indexes of the words after a program that are neither options nor their values."""
    valued = VALUED_OPTIONS.get(program_name(call.values[start]), frozenset())
    return [
        index
        for index in range(start + 1, len(call.values))
        if not call.values[index].startswith(("-", "+")) and call.values[index - 1] not in valued
    ]


def _task(call: Call) -> Program | None:
    """A task runner's call, judged by the names of its tasks."""
    runners = [start for start in call.starts if program_name(call.values[start]) in TASK_RUNNERS]
    if not runners or (runners[-1] != call.starts[-1] and _runs_a_file(call, runners[-1])):
        return None
    start = runners[-1]
    name = program_name(call.values[start])
    end = call.values.index("--", start) if "--" in call.values[start:] else len(call.values)
    tasks = [
        index
        for index in _operands(call, start)
        if index < end and call.values[index] not in _BEFORE_A_TASK and not ASSIGNMENT.match(call.values[index])
    ]
    if tasks and call.values[tasks[0]] == "workspace":
        tasks = tasks[2:]
    if name not in ("make", "rake", "run-s", "run-p", "npm-run-all", "turbo"):
        tasks = tasks[:1]
    if name in ("tox", "nox"):
        purpose, tasks = _purpose_of_environments(call.values[start + 1 : end]), []
    else:
        purpose = _purpose_of_tasks(name, [call.values[index] for index in tasks if not call.values[index].isdigit()])
    label = f"{name} run" if "run" in call.values[start + 1 : max([start, *tasks])] else name
    return Program(label, purpose, TASK_RUNNERS[name], start, max([start, *tasks]) + 1, by_name=True)


def _runs_a_file(call: Call, runner: int) -> bool:
    """As `poetry run python x.py` does, unlike `poetry run test`."""
    launched = call.values[call.starts[call.starts.index(runner) + 1]]
    return program_name(launched) in {*LAUNCHERS, *SHELLS} or bool(re.search(r"\.(?:py|sh|[cm]?[jt]s)$", launched))


def _purpose_of_tasks(runner: str, tasks: list[str]) -> Purpose:
    if not tasks:
        return {"make": Purpose.BUILD, "rake": Purpose.TEST}.get(runner, Purpose.UNKNOWN)
    # `make check` is GNU's name for the tests, and `npm t` is short for `npm test`.
    if (runner == "make" and "check" in tasks) or (runner in ("npm", "pnpm") and tasks == ["t"]):
        return Purpose.TEST
    found = [purpose_of_name(task) for task in tasks]
    return next((purpose for purpose in _MOST_TELLING_FIRST if purpose in found), found[0])


def _purpose_of_environments(arguments: tuple[str, ...]) -> Purpose:
    """An environment of tox or nox runs tests, unless its name says otherwise."""
    chosen = re.findall(r"(?<!\S)(?:-[esmft]|--sessions?|--tags)[ =]?((?:[^\s-]\S* ?)+)", " ".join(arguments))
    names = [name for group in chosen for name in re.split(r"[ ,]+", re.sub(r"\$\{\{.*?\}\}", "py", group)) if name]
    found = [purpose_of_name(name) for name in names]
    if not found or Purpose.TEST in found or Purpose.UNKNOWN in found:
        return Purpose.TEST
    return Purpose.CHECK if found[0] is Purpose.FIX and "fix" not in names[0] else found[0]


def _script(call: Call) -> Program:
    """A program that the table lacks. If it is a file of the project, its path may say what it is for."""
    index = script_started_by(call)
    start = call.starts[-1] if index is None else index
    interpreters = (_INTERPRETERS.get(program_name(call.values[each])) for each in reversed(call.starts))
    ecosystem = next(filter(None, interpreters), "")
    folder, name = posixpath.split(call.values[start])
    purpose = Purpose.UNKNOWN
    if call.argv[0] in ("source", "."):
        purpose = Purpose.OTHER
    elif index is not None or (ecosystem and name in ("test", "tests")):
        purpose = purpose_of_name(posixpath.splitext(name)[0] or name)
        if purpose is Purpose.UNKNOWN and posixpath.normpath(folder).split("/")[0] in ("test", "tests", "spec"):
            purpose = Purpose.TEST
    elif call.values[start].startswith("$") and call.values[start + 1 : start + 2] == ("test",):
        return Program(f"{name} test", Purpose.TEST, "", start, start + 2, by_name=True)
    return Program(name, purpose, ecosystem, start, start + 1, by_name=purpose is not Purpose.UNKNOWN)


def _nested_check(call: Call) -> Program | None:
    """The checker in `test -z "$(gofmt -l .)"`."""
    inner = (each for each in calls(" ".join(call.words), nested=True) if each.is_nested)
    known = (_known(each) for each in inner)
    return next((program for program in known if program and program.purpose is Purpose.CHECK), None)


def _fetches(call: Call, program: Program) -> str:
    for start, launched in zip(call.starts, call.starts[1:], strict=False):
        launcher, options = program_name(call.values[start]), call.values[start + 1 : launched]
        if launcher == "uvx" or (launcher == "uv" and any(map(_UV_OWN_ENVIRONMENT.match, options))):
            # Only starting a program there makes uv fetch what it needs.
            return " ".join([*call.words[start : launched + 1], "--version"])
        if launcher == "uv" and not {"--no-sync", "--no-project"}.intersection(options):
            return " ".join(["uv sync", *_UV_CHOICES.findall(" ".join(call.words[start + 1 : launched]))])
    compiles = program.purpose in (Purpose.TEST, Purpose.BUILD, Purpose.CHECK) and program.name != "cargo fmt"
    return _FETCHES.get(program.name.partition(" ")[0], "") if compiles else ""


@cache
def _entries() -> dict[str, list[_Entry]]:
    """The table's rows, in order, under each program that they name."""
    entries = defaultdict(list)
    for ecosystem, rows in TABLE.items():
        for row in rows:
            for command in row[1].split(","):
                programs, *subcommands = (frozenset(word.split("|")) for word in command.split())
                for program in programs:
                    entries[program].append(_Entry(ecosystem, row[0], tuple(subcommands), "".join(row[2:])))
    return dict(entries)
