"""Coverage-guided fuzzing of the readers of untrusted input. Needs atheris: `pip install atheris`.

python -m benchmarks.fuzz TARGET [folders of more seeds] [libFuzzer's flags, such as -max_total_time=120]

A target fails on any exception but the reader's own refusal, and on a broken promise. libFuzzer saves the input.
"""

import io
import random
import re
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

import atheris

from benchmarks import fuzz_seeds

Target = Callable[[bytes], object]
SEPARATOR = b"\n====\n"
_VALUE = re.compile(rb'(?<=[:=[])(?= ?("[^"\n]*"|\[[^][]*\]|\{[^{}]*\}|(?<= )[^\n,]+))')
_OTHER_VALUES = (b"1", b"true", b"null", b'""', b'"["', b"[]", b"{}", b"[1]", b"[[]]", b'{"a": 1}', b"{a = 1}")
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


def wrapper() -> tuple[Target, list[str]]:
    """One file of the sample project and the command that reads it, which is far quicker than the whole recipe."""
    from gates.commands.wrappers import follow

    commands = {
        "Makefile": "make test",
        "justfile": "just test",
        "Rakefile": "rake",
        "tox.ini": "tox -e py311-a; tox",
        "noxfile.py": "nox",
        "pyproject.toml": "pdm run test; hatch run test; tox",
        "package.json": "npm test",
    }
    sample = {path: text.encode() for path, text in PROJECT.items() if not path.startswith("tox")}

    def read(path: str, content: bytes) -> object:
        contents = sample | {path: content}
        return follow(commands[path], ".", contents.get, contents)

    return _by_name(read, {path: PROJECT[path] for path in commands})


def manifest() -> tuple[Target, list[str]]:
    """A change to one manifest or lock file, as far as it is read before a package manager runs."""
    from agent.install import addresses
    from agent.install.declarations import ManifestFile, find_wanted, version_changes
    from agent.install.fetch_tree import safe_configuration
    from agent.install.managers import PipCompile, Uv, Yarn, find_locks
    from agent.install.npm import NodeModules
    from agent.install.python_needs import PythonSite, find_needs, installed_part
    from gates.manifests import text_of

    base = {path: ManifestFile(path, text) for path, text in fuzz_seeds.MANIFESTS.items()}
    site = PythonSite.model_validate(fuzz_seeds.SITE)
    box: Any = SimpleNamespace(copy=SimpleNamespace(files=SimpleNamespace(write=lambda *_: None)))
    relay = "http://127.0.0.1:1/index/"

    def read(path: str, content: bytes) -> object:
        text = text_of(content)
        own = base | {path: ManifestFile(path, text)}
        found: list[object] = [own[path].error, version_changes(base, own)]
        if path in (".yarnrc.yml", "pnpm-workspace.yaml"):
            found.append(safe_configuration(path, content, own))
        for wanted in find_wanted(own, [base]):
            hash(wanted.key)
            if wanted.ecosystem == "python":
                found.append(find_needs(installed_part(wanted, site), site).requirements)
            elif wanted.ecosystem == "npm":
                found.append(NodeModules(Path("/nonexistent"), wanted.folder, own).unmet(wanted))
            for lock, manager in find_locks(wanted, own):
                if isinstance(manager, PipCompile | Yarn):
                    found.append(manager.disagreement(box, lock, own))
                elif isinstance(manager, Uv) and not lock.error:
                    manager._state_versions(box, lock, own)
        addresses.tarballs_from_relay(addresses.tarballs_to_relay(text, relay), text, relay, lambda _: None)
        addresses.uv_from_relay(addresses.uv_to_relay(text, relay), text, lambda _: None, relay)
        addresses.poetry_from_relay(addresses.poetry_to_relay(text, relay), relay)
        return found

    return _by_name(read, fuzz_seeds.MANIFESTS)


def mirror() -> tuple[Target, list[str]]:
    """A mirror's configuration and listings. Nothing is sent: the input is also the answer."""
    from contextlib import nullcontext
    from unittest.mock import patch

    import requests

    from agent.config.text import decode
    from agent.install.installer import NotSupplied
    from agent.install.mirror_proxy import Mirror
    from agent.install.mirrors import NpmIndex, PythonIndex, mirror_for, read_config

    url, answer = "https://mirror.invalid", requests.Response()
    answer.url = url
    patch.object(Mirror, "get", lambda *_: nullcontext(answer)).start()

    def read(name: str, content: bytes) -> object:
        if name == ".npmrc":
            with suppress(NotSupplied):
                config = {"registry": url} | read_config([decode(content)], {"TOKEN": "t"})
                return [vars(mirror_for(package, config)) for package in ("a", "@s/a")]
            return None
        answer._content = content
        answer.headers["Content-Type"] = "text/html" if name.endswith("html") else "application/vnd.pypi.simple.v1+json"
        with suppress(ValueError):
            releases = (NpmIndex({"registry": url}) if name == "npm.json" else PythonIndex([url])).releases("a")
            assert all(each.published.tzinfo for each in releases if each.published)
        return None

    return _by_name(read, fuzz_seeds.MIRRORS)


def guide() -> tuple[Target, list[str]]:
    """What maintainers write for Darner to follow: guides, skills, CODEOWNERS and the pull request template."""
    from agent.publish.conventions.layout import lay_out, part_of, read_template
    from agent.publish.conventions.owners import code_owners
    from agent.tools.guides import Guides
    from agent.tools.shown import Shown

    def read(path: str, content: bytes) -> object:
        repo: Any = SimpleNamespace(
            list_files=lambda _: [path, "src/a.py"],
            read=lambda _, wanted: content if wanted == path else None,
            git=lambda *_: path.encode(),
        )
        body = lay_out({"description": "D", "proof": "P"}, read_template(repo, ""))
        assert part_of(body, "proof") == "P"
        return Guides(repo, "").for_path("src/a.py", Shown()), code_owners(repo, "", ["src/a.py", "docs/a b.md"]), body

    return _by_name(read, fuzz_seeds.GUIDES)


def issue() -> tuple[Target, list[str]]:
    """An issue, a comment, an attachment or `--issue-file`: its links, its command, and a marker with its offer."""
    from agent.config.text import checked_text
    from agent.errors import BadInput
    from agent.hosts.github.attachments import is_signed_copy
    from agent.publish.ci_report import is_partial, unpack_files
    from agent.publish.marker import read_marker
    from agent.triggers.commands import read_command
    from agent.triggers.linked.links import links_in
    from agent.triggers.review.merge_words import asks_only_to_merge

    server = "https://github.com"

    def target(data: bytes) -> object:
        try:
            text = checked_text(data, "the issue")
        except BadInput as refusal:
            return str(refusal)
        if marker := read_marker(text):
            assert read_marker(marker.heading("")) == marker
            unpack_files(marker.left_out or "", ["a", "b"])
        signed = [word for word in text.split() if is_signed_copy(word, f"{server}/user-attachments/assets/a", server)]
        links = list(links_in(text, server, "o/r"))
        return marker, signed, links, read_command(text), asks_only_to_merge(text, "main"), is_partial(text)

    return target, list(fuzz_seeds.ISSUES)


def installs() -> tuple[Target, list[str]]:
    from agent.ci.logs.installs import installed_in, releases_between, says_install_failed
    from agent.ci.logs.lines import clean_lines

    def target(data: bytes) -> object:
        lines = list(clean_lines(io.BytesIO(data)))
        found = installed_in(lines)
        assert len(releases_between(dict.fromkeys(found, ""), found)) == len(found)
        return found, says_install_failed("\n".join(lines))

    return target, [fuzz_seeds.INSTALL_LOG]


def results() -> tuple[Target, list[str]]:
    """A runner's report or output, as that runner reads it, and as CI's artifact."""
    from agent.publish.ci_report import not_shown_to_pass
    from agent.testing.describe import describe_failures
    from agent.testing.frames import Locator
    from agent.testing.report import combine
    from agent.testing.runners.base import RunnerJob
    from agent.testing.runners.registry import RUNNERS
    from agent.triggers.red_ci.reports import failures_in
    from agent.workspace.files import Files

    folder, runners = tempfile.TemporaryDirectory(), {each.name: each for each in RUNNERS}
    files, tests = Files(Path(folder.name)), ["tests/CalcTest.php", "tests/test_a.c", "spec/a_spec.rb"]
    copy: Any = SimpleNamespace(exchange=files, files=files, tracked_paths=lambda: tests, path=Path("/shop"))
    job = RunnerJob(copy, ".", "run", Locator(lambda _: True, "/shop"))

    def read(name: str, content: bytes) -> object:
        Path(folder.name, "run/trx").mkdir(parents=True, exist_ok=True)
        for path in ("trx/a.trx", "report-0.xml", "output.txt"):
            Path(folder.name, "run", path).write_bytes(content)
        runner = runners[name]
        found = combine([*runner.read(job), *runner.explain(content.decode(errors="replace"), job)])
        found = runner.refine(found, job)
        describe_failures(found.failures, limit=900).encode()
        cases = [(case.id, case.status, case.file, case.message) for case in found.cases]
        return cases, found.problems, len(failures_in([found], [])), not_shown_to_pass(tests, tests, [found])

    return _by_name(read, fuzz_seeds.RESULTS)


def _by_name(read: Callable[[str, bytes], object], samples: dict[str, str]) -> tuple[Target, list[str]]:
    """Make a target whose input is the name of a sample, and what it holds instead."""

    def target(data: bytes) -> object:
        name, _, content = data.partition(SEPARATOR)
        return read(name.decode(), content) if name.decode(errors="replace") in samples else None

    return target, [f"{name}{SEPARATOR.decode()}{text}" for name, text in samples.items()]


def _mutate(data: bytes, most: int, seed: int) -> bytes:
    """Now and then give a value another type, which changes to single bytes hardly ever do."""
    chance = random.Random(seed)
    if seed % 3 or not (values := list(_VALUE.finditer(data))):
        return cast("bytes", atheris.Mutate(data, most))
    start, end = chance.choice(values).span(1)
    return (data[:start] + chance.choice(_OTHER_VALUES) + data[end:])[:most]


TARGETS = (log, report, tap, diff, settings, shell, recipe, wrapper, manifest, mirror, guide, issue, installs, results)


def main() -> None:
    targets = {each.__name__: each for each in TARGETS}
    if len(sys.argv) < 2 or sys.argv[1] not in targets:
        sys.exit(f"{__doc__}\nThe targets: {', '.join(targets)}.")
    with atheris.instrument_imports(include=["agent", "gates", "unidiff"]):
        target, seeds = targets[sys.argv[1]]()
    corpus = Path(tempfile.gettempdir(), f"darner-fuzz-{sys.argv[1]}")
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed.encode())
    flags = [sys.argv[0], str(corpus), f"-artifact_prefix={corpus}-", "-timeout=30", *sys.argv[2:]]
    atheris.Setup(flags, target, custom_mutator=_mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
