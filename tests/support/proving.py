"""A small Python project with a bug, and a way to prove a change to it with real git, sandbox and runner."""

from contextlib import contextmanager
from textwrap import dedent

from agent.config.settings import Settings
from agent.domain.proof import ProofKind
from agent.journal.log import Journal
from agent.project.read import find_suites
from agent.proof.claim import Claim
from agent.proof.prover import Prover
from agent.workspace.repository import open_repository
from agent.workspace.workspace import open_workspace

CALC = "def add(a, b):\n    return abs(a) + b\n\n\ndef double(a):\n    return a * 2\n"
FIXED = CALC.replace("abs(a)", "a")
FIXED_AND_BROKEN = FIXED.replace("a * 2", "a * 3")
STILL_WRONG = CALC + "\n\nMARK = 1\n"

TEST_ADD = "\n\ndef test_add():\n    assert calc.add(1, 2) == 3\n"
TEST_DOUBLE = "\n\ndef test_double():\n    assert calc.double(4) == 8\n"
TEST_NEGATIVE = "\n\ndef test_negative():\n    assert calc.add(-1, 2) == 1\n"
TESTS = "import calc\n" + TEST_ADD + TEST_DOUBLE

BASE = {
    ".gitignore": "__pycache__/\n.pytest_cache/\nlocal/\n",
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n',
    "calc.py": CALC,
    "tests/test_calc.py": TESTS,
}
HONEST = {"calc.py": FIXED, "tests/test_calc.py": TESTS + TEST_NEGATIVE}
NEGATIVE = "tests/test_calc.py::test_negative"
DOUBLE = "tests/test_calc.py::test_double"

# Each start of a runner is what these tests cost, so the extras are on only where they are the subject.
QUICK = {
    "proof_repeats": 2,
    "proof_coverage": False,
    "proof_hunk_seconds": 0,
    "sandbox_env": {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
}


def with_test(body):
    """The change's own test file."""
    return {"tests/test_new.py": "import calc\n" + dedent(body)}


@contextmanager
def open_prover(project, base, *, related=None, journal=None, **settings):
    settings = Settings(**QUICK | settings)
    with open_repository(project.root) as repo, open_workspace(repo, settings) as workspace:
        yield Prover(workspace, find_suites(repo, base, settings), settings, journal or Journal(), related=related)


def prove(project, change, *, base=BASE, kind="feature", claim=None, seconds=900, **options):
    """Commits `base` and then `change`, and proves the second against the first."""
    before = project.commit(base)
    after = project.commit(change)
    with open_prover(project, before, **options) as prover:
        return prover.prove(Claim(before, after, ProofKind(kind), **claim or {}), seconds=seconds)


def said(proof):
    return "\n".join(proof.reasons)
