"""Finds a stale build before any change is made: tests that pass when the source is broken do not run the source."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from agent.proof.evidence import TreeRun
from agent.proof.executor import Selection, SuiteExecutor, SuiteJob
from agent.proof.reach import POISON, other_copy
from agent.workspace.repository import Repository
from agent.workspace.trees import REGULAR, GitEntry
from gates.grammars import language_of
from gates.paths import is_test_code, is_test_file

# Each language with that of its runners. The runners of other languages compile what they test.
_INTERPRETED = {
    "python": "python",
    "javascript": "javascript",
    "typescript": "javascript",
    "tsx": "javascript",
    "ruby": "ruby",
    "php": "php",
}
# Breaking these would stop the runner or the build, whichever code the tests load.
_TOOLING = re.compile(
    r"""(?:.*/)?\..* | (?:scripts?|tools?|docs?|examples?|bench\w*|config|tasks)/.*
      | (?:.*/)?(?:setup|manage|run_?tests|hatch_build|gulpfile|Gruntfile|build)\.\w+ | .*\.(?:config|conf|d)(?:\.\w+)+
    """,
    re.VERBOSE,
)
_INSTALLABLE = re.compile(rb"^\[(?:project|build-system|tool\.poetry)\]", re.MULTILINE)
# How many test files are asked, in turn. The first round nearly always settles it.
_ROUNDS = (2, 40)


def find_stale_build(executor: SuiteExecutor, tree: str, base: TreeRun) -> str | None:
    """A warning, if the tests that passed in `base` still pass with all of the tree's source broken."""
    repo = executor.repo
    source = tested_source(repo.list_files(tree))
    if not source or not base.passing or not _may_have_other_copy(repo, tree):
        return None
    job = SuiteJob("base with its source broken", _with_broken(repo, tree, source), limit=20 + base.seconds)
    for selection, tests in _samples(base):
        run = executor.run(replace(job, selection=selection))
        if run.problem or not all(map(run.passed, tests)):
            return None
    cause = other_copy(executor.workspace, tree, source) or (
        "Set `build_command` to the command that builds it, or install the project in editable mode."
    )
    return (
        f"The tests still pass when the source is broken on purpose ({len(source):,} files, such as {source[0]}). "
        f"They run a stale build or an installed copy, so no change to the source can be proven. {cause}"
    )


def tested_source(paths: Sequence[str]) -> list[str]:
    """The interpreted source that the tests must be about: it is in their language, and is most of the code.

    A few Python scripts in a C project are not that, and tests that ignore them are not stale.
    """
    tested = {_INTERPRETED.get(language_of(path) or "") for path in paths if is_test_file(path)} - {None}
    code = [path for path in paths if language_of(path) and not is_test_code(path) and not _TOOLING.fullmatch(path)]
    source = [path for path in code if _INTERPRETED.get(language_of(path) or "") in tested]
    return source if 2 * len(source) > len(code) else []


def _may_have_other_copy(repo: Repository, tree: str) -> bool:
    """A build leaves ignored files. Only a Python package is commonly installed outside the checkout."""
    is_package = repo.read(tree, "setup.py") or _INSTALLABLE.search(repo.read(tree, "pyproject.toml") or b"")
    return bool(is_package or repo.ignored())


def _with_broken(repo: Repository, tree: str, paths: list[str]) -> str:
    """One blob serves them all, since there may be thousands."""
    blob = repo.git("hash-object", "-w", "--stdin", stdin=POISON).decode().strip()
    with repo.index(tree) as index:
        index.set(dict.fromkeys(paths, GitEntry(REGULAR, blob)))
        return index.write()


def _samples(base: TreeRun) -> Iterator[tuple[Selection | None, list[str]]]:
    """Ever more test files from across the suite, each time with the tests that passed in them."""
    files = sorted({file for test in base.passing if (file := base.cases[test].file)})
    if not files:
        yield None, base.passing
    for size in _ROUNDS if files else ():
        chosen = files[:: -(-len(files) // size)]
        yield Selection(files=chosen), [test for test in base.passing if base.cases[test].file in chosen]
        if chosen == files:
            return
