import pytest

from agent.proof.annotations import only_annotations_differ
from tests.support.proving import FIXED, HONEST, prove


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "def f(a, b=1, *c):\n    pass\n", "def f(a: int, b: list[str] = 1, *c: T) -> None:\n    pass\n"),
        (
            "a.py",
            "class A:\n    def f(self) -> A:\n        x = 1\n",
            "class A:\n    def f(self):\n        x: int = 1\n",
        ),
        (
            "a.py",
            "x = 1\n",
            "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import b\nx = 1  # type: ignore\n",
        ),
        ("a.py", "def f(a):\n    pass\n", 'def f(a: int):\n    """Does it."""\n    pass\n'),
        ("a.ts", "function f(a: any) { g(a) }", "function f<T>(a: T): void { g<T>(a) }"),
        ("a.ts", "f();", "import type { A } from 'a';\nexport interface B { a: A }\ntype C = B;\nf();"),
        ("a.js", "f();", "/** @param {{type: string}} a */\nf();"),
        ("a.d.ts", "", "declare const a: 1;"),
    ],
)
def test_what_only_checkers_read(path, old, new):
    assert only_annotations_differ(path, old.encode(), new.encode())


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "def f(a: int = 1):\n    pass\n", "def f(a: float = 2):\n    pass\n"),
        ("a.py", "class A(BaseModel):\n    x: int\n", "class A(BaseModel):\n    x: str\n"),
        ("a.py", "if TYPE_CHECKING:\n    pass\nelse:\n    x = 1\n", "if TYPE_CHECKING:\n    pass\nelse:\n    x = 2\n"),
        ("a.py", "x = {1: int}\n", "x = {1: str}\n"),
        ("a.ts", "enum A { B }", "enum A { C }"),
        ("a.js", "import type from 'a';", "import type from 'b';"),
        ("a.go", "package a\nvar x int32\n", "package a\nvar x int64\n"),
    ],
)
def test_what_runs(path, old, new):
    assert not only_annotations_differ(path, old.encode(), new.encode())


@pytest.mark.slow
def test_an_annotation_is_no_hunk_of_the_fix(project):
    change = HONEST | {"calc.py": FIXED.replace("double(a)", "double(a: int)")}
    hunks = prove(project, change, proof_hunk_seconds=600).hunks
    assert (hunks.total, hunks.tried, hunks.unneeded) == (1, 1, [])
