import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gates.commands.shell import ShellArguments, calls, splice


def texts(line, **options):
    return [" ".join(call.words) for call in calls(line, **options)]


@pytest.mark.parametrize(
    ("line", "commands"),
    [
        ("a -x && b 'c; d' || e | f; g &\nh # i", ["a -x", "b 'c; d'", "e", "f", "g", "h"]),
        ("cat <<EOF > notes\npytest\nEOF\nls", ["cat", "ls"]),
        ("A=1 B='x y' pytest \\\n  -x", ["A=1 B='x y' pytest -x"]),
        ("export A=1; B=2", ["export A=1", "B=2"]),
        ("pytest > log -x 2>&1", ["pytest -x"]),
        ("if ! a; then b; else c; fi; for i in 1; do d; done", ["a", "b", "c", "d"]),
        ("tox -e py${{ matrix.os == 'a' && 'b' }}-x && ls", ["tox -e py${{ matrix.os == 'a' && 'b' }}-x", "ls"]),
        ("{tests} && pytest --junitxml={junit} {tests}", ["{tests}", "pytest --junitxml={junit} {tests}"]),
        ("mocha test/!(a).js; ls", ["mocha test/!(a).js", "ls"]),
        ('test -z "$(gofmt -l .)"', ['test -z "$(gofmt -l .)"']),
        ("a\r\nb\r\n", ["a", "b"]),
        ("", []),
    ],
)
def test_finds_the_commands_of_a_line(line, commands):
    assert texts(line) == commands


@pytest.mark.parametrize(
    "condition",
    [
        '[ "${{ matrix.a }}" == "b" ]',
        "[ $a == b ]",
        "[[ $a =~ ^(a|b)$ ]]",
        "[[ $a == @(x|y) ]]",
        "test a == b",
        "echo ==",
    ],
)
def test_a_comparison_does_not_swallow_the_lines_after_it(condition):
    script = f"if {condition}; then\n  a\nfi\ncd build\nmake test\n"
    assert texts(script) == [condition, "a", "make test"]


def test_nested_commands_come_on_request_and_can_be_replaced():
    line = "echo é $(a 1) && bash -ec 'b; c'"
    found = list(calls(line, nested=True))
    assert [call.words[0] for call in found if call.is_nested] == ["a", "b", "c"]
    assert splice(line, [(call, "x") for call in found if call.is_nested]) == "echo é $(x) && bash -ec 'x; x'"


def test_a_change_of_folder_lasts_until_its_subshell_ends():
    line = "cd a; (cd 'b c' && x); y; pushd ../d; z; popd; w"
    assert [call.folder for call in calls(line, "top")] == ["top/a/b c", "top/a", "top/d", "top/a"]


def test_a_call_knows_what_decides_whether_and_how_it_runs():
    found = list(calls("(a && b) > log || c | d\nif e; then f; fi"))
    assert [call.operator for call in found[:4]] == ["&&", "||", "|", ""]
    assert [call.is_conditional for call in found] == [False, False, True, True, True, True]


@pytest.mark.parametrize(
    ("line", "rest"),
    [
        ("uv run --with pytest --python 3.12 coverage run --source a -m pytest -x", ("-x",)),
        ("xvfb-run -a env A=1 timeout 30 .venv/bin/python3.12 -X dev -m pytest", ()),
        ("${PREFIX}coverage run -m pytest tests", ("tests",)),
        ("uv run mypy pytest", None),
        ("python -m pip install pytest", None),
        ("command -v pytest", None),
    ],
)
def test_finds_a_program_behind_its_launchers(line, rest):
    (call,) = calls(line)
    start = call.after("pytest")
    assert (None if start is None else call.words[start:]) == rest


def test_arguments_are_split_into_options_and_operands():
    given = ShellArguments.parse(["-k", "'a b'", "x", "-n", "4", "--cov=y", "-n", "z"], {"-k"}, counted={"-n"})
    assert given.operands == ("x", "z")
    assert given.values_of("-k", "--cov") == ["a b", "y"]
    assert given.options_without("-n", "--cov") == ["-k", "'a b'"]


def test_a_long_chain_needs_no_deep_recursion():
    assert len(texts(" && ".join(["a"] * 1500))) == 1500


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"aé😀 \n'\"\\(){}$|&;<>#`\0\ud800", "cd ", "bash -c ", "<<E\n", "${{", "}}"])))
def test_any_text_is_parsed_and_every_word_is_where_its_call_says(parts):
    line = "".join(parts)
    for call in calls(line, nested=True):
        assert line[call.start : call.end].startswith(call.words[0])
