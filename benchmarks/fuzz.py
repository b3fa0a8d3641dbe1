"""Coverage-guided fuzzing of the readers of untrusted input. Needs atheris: `pip install atheris`.

python -m benchmarks.fuzz {log,report,tap,diff,settings,shell,recipe} [libFuzzer's flags, such as -max_total_time=120]

A target fails on any exception but the reader's own refusal, and on a broken promise. libFuzzer saves the input.
"""

import io
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import atheris

Target = Callable[[bytes], None]
SEPARATOR = b"\n====\n"
# A project that uses each wrapper once.
PROJECT = {
    ".github/workflows/ci.yml": (
        "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    "
        "strategy: {matrix: {py: ['3.11'], include: [a: 1]}}\n"
        "    steps:\n    - {uses: actions/setup-python@v5, with: {python-version: '${{ matrix.py }}'}}\n"
        "    - {uses: ./setup, if: matrix.a == 1}\n    - run: make test && just test && rake && pdm run test\n"
        "    - run: pnpm test; tox -e py311-a; nox -s tests; hatch run test\n"
    ),
    "setup/action.yml": "inputs: {a: {default: b}}\nruns: {using: composite, steps: [run: 'npm ci ${{ inputs.a }}']}\n",
    "package.json": '{"workspaces": ["p/*"], "scripts": {"pretest": "run-s b:*", "b:a": "tsc", "test": "turbo test"}}',
    "p/a/package.json": '{"name": "a", "scripts": {"test": "c8 mocha \'t/*.js\'"}, "devDependencies": {"mocha": "1"}}',
    "turbo.json": '{"tasks": {"test": {"dependsOn": ["^build"]}}}',
    "Makefile": "A ?= $(B:.c=.o)\nifdef A\nB += x\nendif\ntest: lint\n\t@pytest $(A) $@\nlint:\n\t-ruff check \\\n .\n",
    "justfile": "a := 'x'\ntest *args='': (lint a)\n  pytest {{args}}\n@lint b:\n  ruff check {{b}}\n",
    "Rakefile": "Rake::TestTask.new(:a) { |t| t.pattern = 't/*.rb' }\ntask default: [:a] do\n  sh 'rubocop'\nend\n",
    "tox.ini": "[tox]\nenvlist = py3{10,11}-a\n[testenv]\ncommands =\n  a,!b: pytest {posargs:{[x]y}}\n[x]\ny = t\n",
    "noxfile.py": "import nox\n@nox.session(python=['3.11'])\ndef tests(s):\n    s.run('pytest', *s.posargs)\n",
    "pyproject.toml": (
        "[project]\nname = 'a'\noptional-dependencies.test = ['pytest']\n[tool.pdm.scripts]\ntest.composite = ['a']\n"
        "a = 'pytest {args}'\n[tool.hatch.envs.default.scripts]\ntest = ['pytest {args:t}']\n"
    ),
    "tests/test_a.py": "def test_a(): ...\n",
}


def log() -> tuple[Target, list[str]]:
    from agent.ci.logs.digest import digest_log
    from tests.support.job_logs import job_log, read_samples

    def target(data: bytes) -> None:
        text = digest_log(io.BytesIO(data), limit=600).text
        assert len(text) <= 600
        assert b"\x1b" not in text.encode()

    samples = list(read_samples().values())
    return target, [job_log("boom")[:700], *("\n".join(sample.lines) for sample in samples)]


def report() -> tuple[Target, list[str]]:
    from agent.testing.describe import describe_failures
    from agent.testing.junit.parser import NotJUnit
    from agent.testing.junit.read import read_report

    def target(data: bytes) -> None:
        with suppress(NotJUnit):
            whole, lean = (read_report(io.BytesIO(data), "r.xml", keep_passed=keep) for keep in (True, False))
            assert (whole.green, whole.counts) == (lean.green, lean.counts)
            assert len(describe_failures(whole.failures, limit=900).encode().decode()) <= 900

    results = (
        '<failure message="m" type="T">&gt;   f()\nE   assert 1\n\na.py:3: Error</failure>',
        '<error><![CDATA[Traceback (most recent call last):\n  File "a.py", line 1, in f\n    g()\nKeyError]]></error>',
        '<skipped message="s"/><system-out>&#27;[1m at a.B.c(B.java:4)</system-out>',
        "<flakyFailure><stackTrace>at f (a.js:1:2)</stackTrace></flakyFailure>",
    )
    case = '<testcase classname="A" name="b" time="0,5" file="a.py:2" status="run">{}</testcase>'
    start = '<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite name="pytest" failures="1">'
    return target, [f"{start}{case.format(each)}{case.format('')}{each}</testsuite></testsuites>" for each in results]


def diff() -> tuple[Target, list[str]]:
    """The input is two versions of a file. Real git compares them, since only git's output ever reaches the reader."""
    import subprocess

    from gates.change import FileChange
    from gates.hunks import hunks_by_blobs
    from gates.text import split_lines

    folder = tempfile.TemporaryDirectory()
    command = ["git", "diff", "--no-index", "-U0", "--full-index", "old", "new"]

    def target(data: bytes) -> None:
        old, _, new = data.partition(SEPARATOR)
        Path(folder.name, "old").write_bytes(old)
        Path(folder.name, "new").write_bytes(new)
        patch = subprocess.run(command, cwd=folder.name, capture_output=True).stdout
        file = FileChange("a", "a", old, new, git_hunks=next(iter(hunks_by_blobs(patch).values()), None))
        # No gate may miss a new line: each one is either added, or was there before.
        known = {*split_lines(file.old_text), *(text for _, text in file.added_lines)}
        assert known.issuperset(split_lines(file.new_text))

    pairs = (("a\nb\n", "a\nc"), ("-- a\r\n\\ b\n", "++ b\n@@ -1 +1 @@\ndiff --git a b\n"), ("\ufeffé\n", "é\n\0x\n"))
    return target, [f"{old}{SEPARATOR.decode()}{new}" for old, new in pairs]


def settings() -> tuple[Target, list[str]]:
    from agent.config.load import load_settings
    from agent.config.settings import Settings
    from agent.errors import BadSettings

    def target(data: bytes) -> None:
        with suppress(BadSettings):
            load_settings(data).model_dump_json()

    values = ("3", "[a, 'b']", "&x {a: 1, <<: {b: 2}}", "\n  - name: a\n    command: |\n      b", "!!float 1e3")
    return target, [f"{key}: {values[n % len(values)]}\n" for n, key in enumerate(Settings.model_fields)]


def tap() -> tuple[Target, list[str]]:
    from agent.testing.runners.tap import read_tap

    def target(data: bytes) -> None:
        lines = data.decode(errors="replace").split("\n")
        if (found := read_tap(lines)) and found.green:
            assert not any(line.rstrip() == "not ok" for line in lines[:1])

    subtest = (
        "# Subtest: a\n    not ok 1 - b # time=1.5ms\n      ---\n      at:\n        line: 3\n      ...\n    1..1\n"
    )
    return target, [f"TAP version 14\n{subtest}not ok 1 - a\nok 2 c # SKIP d\n1..2\n", "1..2\nok 1\nBail out! x\n"]


def shell() -> tuple[Target, list[str]]:
    from gates.commands.wrappers import follow

    def target(data: bytes) -> None:
        follow(data.decode(errors="replace"), ".", lambda path: PROJECT.get(path, "").encode() or None, PROJECT)

    return target, [
        "cd a && A=1 env B=2 uv run --with x python -m pytest -k 'a b' | tee \"$(pwd)/log\" 2>&1",
        "if [ -f x ]; then pnpm -r --filter './p/*' test -- --ci; else npx --yes cross-env A=1 jest; fi",
        "for e in a b; do tox -e py311-$e -- -x; done; nox -s tests; make -C . test A=1; just test; bash -c 'rake'",
    ]


def recipe() -> tuple[Target, list[str]]:
    """The input is a file's name, and what it holds in place of the sample project's."""
    from agent.config.settings import Settings
    from agent.project.choose_job import read_ci
    from agent.project.files import ProjectFiles
    from agent.project.read import recipe_of

    def target(data: bytes) -> None:
        name, _, content = data.partition(SEPARATOR)
        contents = {path: content if path.encode() == name else text.encode() for path, text in PROJECT.items()}
        if name.decode(errors="replace") in PROJECT:
            files = ProjectFiles(contents, contents.get)
            recipe_of(files, read_ci(files, files), Settings())

    return target, [f"{name}{SEPARATOR.decode()}{text}" for name, text in PROJECT.items()]


def main() -> None:
    targets = {each.__name__: each for each in (log, report, tap, diff, settings, shell, recipe)}
    if len(sys.argv) < 2 or sys.argv[1] not in targets:
        sys.exit(__doc__)
    with atheris.instrument_imports(include=["agent", "gates", "unidiff"]):
        target, seeds = targets[sys.argv[1]]()
    corpus = Path(tempfile.gettempdir(), f"darner-fuzz-{sys.argv[1]}")
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed.encode())
    atheris.Setup([sys.argv[0], str(corpus), f"-artifact_prefix={corpus}-", "-timeout=30", *sys.argv[2:]], target)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
