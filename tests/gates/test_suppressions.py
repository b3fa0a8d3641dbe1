import pytest

from gates.change import Change
from gates.tamper.suppressions import added_suppressions


def found(before, after):
    return [(one.path, one.line, one.message) for one in added_suppressions(Change.from_contents(before, after))]


@pytest.mark.parametrize(
    ("path", "source", "name"),
    [
        ("a.py", "\nx = f()  # type: ignore[call-arg]\n", "type: ignore"),
        ("a.ts", "\n/* eslint-disable no-eval */\n", "eslint-disable"),
        ("a.go", "package a\nvar x = f() //nolint:errcheck\n", "nolint"),
        ("a.rb", "\nf # rubocop:disable all\n", "rubocop:disable"),
        ("a.rs", "\n#![allow(dead_code)]\n", "allow"),
        ("a.rs", "\n#[expect(unused)]\nfn f() {}\n", "expect"),
        ("A.java", 'class A {\n  void f(@SuppressWarnings("unused") int x) {}\n}\n', "@SuppressWarnings"),
    ],
)
def test_a_new_suppression_is_named(path, source, name):
    assert found({}, {path: source}) == [(path, 2, f"A new suppression: `{name}`.")]


def test_text_that_only_mentions_one_passes():
    assert found({}, {"a.py": 'HINT = "x  # noqa"\nnoqa = 1\n', "README.md": "# noqa\n"}) == []


def test_one_that_moves_to_another_file_or_is_edited_passes():
    before = {"a.py": "x = f()  # noqa\ny = g()  # nosec\n", "b.py": "z = 1\n"}
    assert found(before, {"a.py": "y = h()  # nosec\n", "b.py": "z = 1\nx = f()  # noqa\n"}) == []
