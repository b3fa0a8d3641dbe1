import pytest

from agent.domain.proof import ProofKind
from agent.proof.claim import Claim
from agent.proof.layers import split_change
from agent.proof.shape import shape_reasons
from gates.change import Change

CODE = 'def f():\n    """Teh answer."""\n    if f:\n        f()\n    return 1\n'
BEFORE = {"README.md": "Teh", "a.py": CODE, "a.ts": "let a = `x y`;\n", "docs/conf.py": "x = 1\n"}


def reasons(kind, after):
    change = Change.from_contents(BEFORE, BEFORE | after)
    return shape_reasons(Claim("base", "tree", ProofKind(kind)), change, split_change(change, "pytest"))


@pytest.mark.parametrize(
    "after",
    [
        {"README.md": "The"},
        {"docs/new.rst": "New"},
        {"a.py": CODE.replace("Teh", "The")},
        {"a.ts": "/** A. */\nlet a = `x y`;\n"},
    ],
)
def test_docs_only(after):
    assert reasons("docs", after) == []


@pytest.mark.parametrize(
    "after",
    [
        {"a.py": CODE.replace("    return", "        return")},
        {"a.py": CODE.replace("return 1", "return 1  # noqa")},
        {"a.py": CODE.replace("Teh answer.", ">>> f()")},
        {"a.ts": "let a = `x  y`;\n"},
        {"docs/conf.py": "x = 2\n"},
        {"requirements.txt": "six"},
        {"tests/test_a.py": ""},
    ],
)
def test_code_is_not_docs(after):
    [reason] = reasons("docs", {"README.md": "The"} | after)
    assert f"changes {next(iter(after))}." in reason


@pytest.mark.parametrize(
    "after", [{}, {"README.md": "The"}, {"a.py": CODE + "# fixed\n"}, {".gitignore": "fix.py"}, {"pytest.ini": ""}]
)
def test_a_fix_needs_a_source_edit(after):
    assert "edits no source" in reasons("bug", {"tests/test_a.py": "def test(): ..."} | after)[0]


def test_a_template_is_source():
    assert reasons("bug", {"app/prompts/plan.md": "Plan."}) == []


@pytest.mark.parametrize("kind", ProofKind)
def test_an_empty_change_is_never_proven(kind):
    assert "Nothing changed" in reasons(kind, {})[0]
