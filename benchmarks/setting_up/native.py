"""What a repository's tests do without Darner: how many pass, and which recent fix turns them from red to green."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from benchmarks.process import whole_cpu
from benchmarks.setting_up.actions import ACTIONS
from benchmarks.setting_up.machine import NotAvailable
from benchmarks.setting_up.runner import PlayedRunner, StepFailed
from gates.paths import is_docs, is_test_code, is_test_file

GIT = ["git", "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid", "-c", "core.hooksPath=none"]
_NO_NETWORK = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
_COMMITS_SEARCHED, _FIXES_TRIED = 400, 8
_SOURCE = re.compile(r".*\.(py|pyi|[cm]?[jt]sx?|go|rs|rb|php|c|h|cpp|java|cs)")
_FIX = re.compile(r"\b(fix|bug|correct|prevent|avoid|handle|reject)", re.I)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")

# The summaries that test runners print, as the counts of passed and of failed tests. They are read here, and not with
# Darner's readers, so that a fault in those shows.
_SUMMARIES = (
    (r"^[= ]*(?:\d+ \w+, )*(\d+) passed.* in [\d.]+s", r"^[= ]*(\d+) failed.* in [\d.]+s"),  # pytest
    (r"^ {4,}(\d+) passed$", r"^ {4,}(\d+) failed$"),  # pytest-pretty
    (r"^\s*Tests:? .*?(\d+) passed", r"^\s*Tests:? .*?(\d+) failed"),  # Jest, Vitest
    (r"^\s*(\d+) passing", r"^\s*(\d+) failing"),  # Mocha
    (r"^\s*(\d+) tests? passed", r"^\s*(\d+) tests? failed"),  # AVA
    (r"^[#ℹ] pass +(\d+)", r"^[#ℹ] fail +(\d+)"),  # noqa: RUF001 - node:test, tape
    (r"^# \{ total: \d+, pass: (\d+)", r"^# \{ total: .* fail: (\d+)"),  # tap
    (r"^\s*Passed: +(\d+)", r"^\s*FAIL ()"),  # uvu
    (r"^\s*--- PASS: ()", r"^\s*--- FAIL: ()"),  # go test -v
    (r"^test result: .* (\d+) passed", r"^test result: .* (\d+) failed"),  # cargo
    (r"^(\d+) (?:runs|tests|examples), ", r"^\d+ (?:runs|tests|examples), .*?(\d+) failures"),  # Ruby
    (r"^OK \((\d+) tests", r"^Tests: .*Failures: (\d+)"),  # PHPUnit
    (r" Test +#\d+: .* Passed()", r" Test +#\d+: .*\*\*\*()"),  # ctest
    (r"^Ran (\d+) tests", r"^FAILED \(\w+=(\d+)"),  # unittest
)


@dataclass(frozen=True)
class NativeCommands:
    install: str
    test: str
    actions: tuple[str, ...] = ()
    """Setup actions to play first, beyond what the runner's image has."""


# By the file that shows the ecosystem. `--native` gives the commands of a repository that needs others.
_CONVENTIONS = {
    "go.mod": NativeCommands("go mod download", "go test -v ./..."),
    "Cargo.toml": NativeCommands("cargo fetch", "cargo test"),
    "Gemfile": NativeCommands("", "bundle exec rake", ("ruby/setup-ruby",)),
    "pnpm-lock.yaml": NativeCommands("pnpm install", "pnpm test", ("actions/setup-node", "pnpm/action-setup")),
    "package.json": NativeCommands("npm install", "npm test", ("actions/setup-node",)),
    "pyproject.toml": NativeCommands("pip install -e '.[test,tests]' pytest", "python -m pytest"),
    "setup.py": NativeCommands("pip install -e '.[test,tests]' pytest", "python -m pytest"),
    "CMakeLists.txt": NativeCommands("cmake -B build", "cmake --build build && ctest --test-dir build"),
}


@dataclass(frozen=True)
class NativeRun:
    code: int
    passed: int
    failed: int
    cpu: float

    def is_worse_than(self, other: "NativeRun") -> bool:
        return self.failed > other.failed or (self.code != 0 and other.code == 0)


@dataclass(frozen=True)
class Reference:
    """What Darner is measured against. The base is `tip` without what `fix` did to `paths`."""

    tip: str
    fix: str
    subject: str
    paths: list[str]
    passed: int
    failed: int
    """Both on the base."""
    cpu: float = 0.0
    """Seconds of one warm run."""


def conventional_commands(repository: Path) -> NativeCommands | None:
    return next((commands for name, commands in _CONVENTIONS.items() if (repository / name).exists()), None)


def counts_in(output: str) -> tuple[int, int]:
    """How many tests passed and failed, over all the summaries in the output."""
    text = _COLOUR.sub("", output)
    passed, failed = (
        sum(int(number or 1) for patterns in _SUMMARIES for number in re.findall(patterns[side], text, re.M))
        for side in (0, 1)
    )
    return passed, failed


def find_reference(runner: PlayedRunner, commands: NativeCommands, commit: str | None) -> Reference:
    """Installs the repository by hand, and finds a fix. Raises NotAvailable if the tests or the history fall short."""
    runner.run([*GIT, "clone", "--quiet", runner.origin, "."])
    runner.run([*GIT, "checkout", "--quiet", "--detach", commit or "HEAD"])
    tip = runner.run([*GIT, "rev-parse", "HEAD"]).strip()
    try:
        for action in commands.actions:
            ACTIONS[action](runner, {"bundler-cache": "true"})
        runner.run_script(commands.install, "bash", runner.workspace, {})
    except StepFailed as error:
        raise NotAvailable(f"it cannot be installed: {error}") from None

    def test() -> NativeRun:
        with whole_cpu() as cpu:
            code, output = runner.attempt([*_NO_NETWORK, "bash", "-c", commands.test])
            return NativeRun(code, *counts_in(output), cpu())

    green = test()
    if green.passed <= green.failed:
        raise NotAvailable(f"{green.passed} tests pass and {green.failed} fail; see {runner.log}")
    fixes = _likely_fixes(runner, only_tip=commit is not None)
    for fix, subject, paths in islice((each for each in fixes if undo(runner, each[0], each[2])), _FIXES_TRIED):
        tests = [path for path in paths if is_test_code(path)]
        if not undo(runner, fix, sorted({*paths} - {*tests})) or not test().is_worse_than(green):
            continue
        # A fix that overturns an existing test needs a flag, so the old tests must pass on the new source.
        if not undo(runner, fix, tests) or test().is_worse_than(green):
            continue
        if undo(runner, fix, paths) and not (base := test()).is_worse_than(green):
            return Reference(tip, fix, subject, paths, base.passed, base.failed, base.cpu)
    raise NotAvailable("no recent fix goes from red to green")


def undo(runner: PlayedRunner, fix: str, paths: list[str], folder: Path | None = None) -> bool:
    """Stages HEAD without what the fix did to these paths. False if later commits are in the way."""
    patch = runner.temp / "undo.patch"
    runner.run([*GIT, "reset", "--quiet", "--hard"], folder)
    runner.run([*GIT, "diff", "--binary", "--no-renames", f"--output={patch}", fix, f"{fix}^", "--", *paths], folder)
    return runner.attempt([*GIT, "apply", "--3way", patch], folder)[0] == 0


def _likely_fixes(runner: PlayedRunner, *, only_tip: bool) -> list[tuple[str, str, list[str]]]:
    """Commits that change source and tests and no manifest, with their paths. The newest that says "fix" is first."""
    count = 1 if only_tip else _COMMITS_SEARCHED
    log = runner.run([*GIT, "log", f"-{count}", "--no-merges", "--no-renames", "--name-only", "--format=%x00%H %s"])
    found = []
    for entry in log.split("\0")[1:]:
        heading, *changed = filter(None, entry.splitlines())
        fix, _, subject = heading.partition(" ")
        paths = [path for path in changed if not is_docs(path)]  # A changelog would always conflict.
        rest = [path for path in paths if not is_test_code(path)]
        if only_tip or (any(map(is_test_file, paths)) and rest and all(map(_SOURCE.fullmatch, rest))):
            found.append((fix, subject, paths))
    return sorted(found, key=lambda each: not _FIX.search(each[1]))
