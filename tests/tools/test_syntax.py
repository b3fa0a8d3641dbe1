import pytest

from agent.tools.syntax import new_syntax_error


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.py", "x = 1\n", "x = (1\n"),
        ("a.py", "if x:\n    y\n", "if x:\ny\n"),
        ("a.ts", "let x = 1;\n", "let x = {1;\n"),
        ("a.go", "package a\n", "package a\nfunc f( {\n"),
        ("package.json", "{}", '{"a": 1,}'),
        ("a.toml", "a = 1\n", "a = \n"),
        ("new.rs", None, "fn main( {\n"),
    ],
)
def test_a_new_error_is_found(path, before, after):
    assert new_syntax_error(path, before, after)


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("broken.py", "x = (\ny = 1\n", "x = (\ny = 2\n"),
        ("newer.py", "", "type Pair[T] = tuple[T, T]\n"),
        ("tsconfig.json", None, "{ // comments are allowed here\n}"),
        ("notes.txt", "", "((("),
    ],
)
def test_what_is_not_a_new_error_passes(path, before, after):
    assert new_syntax_error(path, before, after) is None
