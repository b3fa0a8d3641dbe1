"""Programs whose job is to start another, as `uv run`, `npx` and `env` do, and where the other's name is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")


class Effect(Enum):
    """What a launcher does for the program that it starts."""

    FINDS = auto()
    """No more than find it, or set the variables that the line spells out."""
    SURROUNDS = auto()
    """Gives it an environment, a display or a time limit, which its children get too."""
    MEASURES = auto()
    """Measures its coverage."""


@dataclass(frozen=True)
class Launcher:
    effect: Effect
    subcommands: str = ""
    """One of these must come first. Empty if the program's name comes at once."""
    valued: str = ""
    """The options that take the next word as their value."""
    stops: str = ""
    """Options or subcommands with which it starts nothing."""
    operands: int = 0
    """How many words come before the program, as the duration of `timeout`."""
    is_subcommand_optional: bool = False


_UV = """--with -w --with-editable --with-requirements --python -p --group --only-group --no-group --extra --no-extra
    --package --project --directory --env-file --from --index --index-url --default-index --extra-index-url --find-links
    --resolution --prerelease --exclude-newer --python-preference --config-file --cache-dir --color --link-mode
    --constraints -c --upgrade-package -P --reinstall-package --refresh-package --python-platform"""
_COVERAGE_PY = "--source --source-pkgs --rcfile --include --omit --data-file --context --concurrency"
_COVERAGE_JS = """--reporter -r --exclude -x --include -n --extension -e --require -i --lines --branches --functions
    --statements --report-dir --reports-dir -o --temp-dir --temp-directory -t --nycrc-path --config -c --src --cwd"""
_NODE = """-r --require --import --loader --experimental-loader --conditions -C --env-file --test-reporter
    --test-reporter-destination --test-name-pattern --test-concurrency --test-timeout --tsconfig --project -P"""
_NODE_MANAGERS = "--prefix -C --dir --cwd --filter -F --workspace --package -p --loglevel --reporter"

LAUNCHERS = {
    name: launcher
    for names, launcher in {
        "env": Launcher(Effect.FINDS, valued="-u --unset -C --chdir"),
        "cross-env exec time nohup": Launcher(Effect.FINDS),
        "command": Launcher(Effect.FINDS, stops="-v -V"),
        "sudo": Launcher(Effect.SURROUNDS, valued="-u -g"),
        "nice": Launcher(Effect.FINDS, valued="-n"),
        "timeout": Launcher(Effect.SURROUNDS, valued="-k --kill-after -s --signal", operands=1),
        "xargs": Launcher(Effect.SURROUNDS, valued="-n -P -I -L -d"),
        "xvfb-run": Launcher(Effect.SURROUNDS, valued="-s --server-args -n --server-num -e -f -w"),
        "dbus-run-session catchsegv valgrind": Launcher(Effect.SURROUNDS),
        "dotenv env-cmd": Launcher(Effect.SURROUNDS, "run", "-e -f -c -v --file", is_subcommand_optional=True),
        "dotenvx": Launcher(Effect.SURROUNDS, "run", "-f --env-file -e --env"),
        "python": Launcher(Effect.FINDS, valued="-W -X", stops="-c -V --version -"),
        "uv": Launcher(Effect.SURROUNDS, "run tool", _UV, stops="install upgrade uninstall update-shell list dir"),
        "uvx": Launcher(Effect.FINDS, valued=_UV),
        "pipx": Launcher(Effect.FINDS, "run", "--spec --python --pip-args"),
        "poetry pipenv rye": Launcher(Effect.SURROUNDS, "run", "-C --directory -P --project"),
        "pdm": Launcher(Effect.SURROUNDS, "run", "-p --project --venv"),
        "hatch pixi": Launcher(Effect.SURROUNDS, "run", "-e --env --environment --manifest-path"),
        "conda mamba micromamba": Launcher(Effect.SURROUNDS, "run", "-n --name -p --prefix"),
        "coverage": Launcher(
            Effect.MEASURES,
            "run",
            _COVERAGE_PY,
        ),
        "node tsx ts-node babel-node": Launcher(
            Effect.FINDS, valued=_NODE, stops="--test --run -e --eval -p --print -c --check -v --version"
        ),
        "npx pnpx bunx": Launcher(Effect.FINDS, valued="-p --package -w --workspace", stops="-c --call"),
        "corepack": Launcher(Effect.FINDS, stops="enable prepare install use"),
        "npm": Launcher(Effect.FINDS, "exec x", f"{_NODE_MANAGERS} -w", stops="-c --call"),
        "pnpm yarn bun": Launcher(
            Effect.FINDS, "exec dlx x run", _NODE_MANAGERS, "install add i remove", is_subcommand_optional=True
        ),
        "c8 nyc": Launcher(Effect.MEASURES, valued=_COVERAGE_JS, stops="report check-coverage merge instrument"),
        "istanbul": Launcher(Effect.MEASURES, "cover", "--report --dir -x"),
        "bundle": Launcher(Effect.SURROUNDS, "exec"),
        "appraisal": Launcher(Effect.SURROUNDS, stops="install generate"),
        "ruby": Launcher(Effect.FINDS, valued="-I -r -C", stops="-e -c -v --version"),
        "php": Launcher(Effect.FINDS, valued="-d -c", stops="-r -l -v -m -i -S --version"),
        "composer": Launcher(Effect.FINDS, "exec", "-d --working-dir"),
        "go": Launcher(Effect.FINDS, "run tool", "-C -tags -modfile"),
        "rustup": Launcher(Effect.SURROUNDS, "run", operands=1),
    }.items()
    for name in names.split()
}

_ALIASES = {
    "py": "python",
    "pypy": "python",
    "py.test": "pytest",
    "_mocha": "mocha",
    "gmake": "make",
    "mvnw": "mvn",
    "gradlew": "gradle",
    "nodejs": "node",
    "npm_execpath": "npm",
    "nr": "pnpm",  # It starts the project's own manager, and takes a script's name as pnpm does.
    "poethepoet": "poe",
    "pre_commit": "pre-commit",
    "cross": "cargo",
}
_VARIABLE = re.compile(r"\$\{\{[^}]*?(\w+)\s*\}\}|\$\{\w+:?[-=]([^}]+)\}|\$\{?(\w+)\}?")
_VERSIONED = re.compile(r"(python|pypy|pip|ruby|php)[\d.]+t?|([a-z+-]+)-\d[\d.]*")


def program_name(word: str) -> str:
    """The name that tables know a program by: `$PYTHON`, `.venv/bin/python3.12` and `py` are all `python`."""
    name = re.sub(r"(?<=\w)@[\w.^~-]+$|==.*|/v\d+(?:@.*)?$", "", word).rpartition("/")[2]
    if variable := _VARIABLE.fullmatch(name):
        name = next(filter(None, variable.groups())).lower().removesuffix("_bin").removesuffix("_cmd")
    name = re.sub(r"^\$\{\w+\}|^-m(?=\w)|\.(?:[cm]?js|exe|phar|bat|cmd)$", "", name)
    if versioned := _VERSIONED.fullmatch(name):
        name = versioned[1] or versioned[2]
    return _ALIASES.get(name, name)


def program_starts(words: Sequence[str], start: int) -> Iterator[int]:
    """`start`, and the index of each program that the one before it launches. The words have no quotes."""
    while start < len(words):
        yield start
        launcher = LAUNCHERS.get(program_name(words[start]))
        if launcher is None:
            return
        start = _launched(launcher, words, start + 1)


def _launched(launcher: Launcher, words: Sequence[str], index: int) -> int:
    """Past the end if it launches nothing."""
    subcommands = launcher.subcommands.split()
    needs_subcommand = bool(subcommands) and not launcher.is_subcommand_optional
    operands = launcher.operands
    while index < len(words) and words[index] not in launcher.stops.split():
        word = words[index]
        if launcher is LAUNCHERS["python"] and re.match(r"-m\w", word):
            return index
        if word in launcher.valued.split():
            index += 1
        elif word in subcommands:
            subcommands, needs_subcommand = ["run"] if word == "tool" else [], False
        elif word.startswith(("-", "+")) or ASSIGNMENT.match(word):
            pass
        elif needs_subcommand:
            break
        elif operands:
            operands -= 1
        else:
            return index
        index += 1
    return len(words)
