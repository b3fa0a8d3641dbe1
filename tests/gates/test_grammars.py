from concurrent.futures import ThreadPoolExecutor

import pytest

from gates.grammars import language_of, parse

SAMPLES = {
    "a.py": "def f(): pass",
    "a.mjs": "export const f = () => <b/>;",
    "a.ts": "const n = <number>x;",
    "a.tsx": "const f = (n: number) => <b/>;",
    "a.go": "package a\n",
    "a.rs": "fn f() {}",
    "A.java": "class A {}",
    "a.kt": "fun f() {}\n",
    "A.cs": "class A {}",
    "a.rb": "def f; end",
    "a.php": "<?php function f() {}",
    "a.C": "int f(void);",
    "a.cpp": "namespace a {}",
}


@pytest.mark.parametrize(("path", "source"), SAMPLES.items())
def test_each_language_parses(path, source):
    root = parse(language_of(path), source.encode()).root_node
    assert root.named_children
    assert not root.has_error


@pytest.mark.parametrize("path", ["Makefile", "notes.txt", ".py", "a.py/README"])
def test_other_files_have_no_language(path):
    assert language_of(path) is None


def test_threads_get_their_own_trees():
    sources = [b"x = 1\n" * count for count in range(1, 50)]
    with ThreadPoolExecutor(4) as pool:
        counts = list(pool.map(lambda source: parse("python", source).root_node.child_count, sources))
    assert counts == list(range(1, 50))
