import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.ci.workflow.expressions import Partial, render

CONTEXTS = {
    "matrix": {"python-version": "3.13", "node": 20, "db": {"name": "pg"}, "flags": ["-a", "-b"], "fast": True},
    "github": Partial(ref_name="main"),
}


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("matrix.python-version", "3.13"),
        ("MATRIX['db'].Name", "pg"),
        ("matrix.flags[1]", "-b"),
        ("matrix.absent", ""),
        ("matrix.absent || 'it''s {so}'", "it's {so}"),
        ("matrix.node == '20' && 'new' || 'old'", "new"),
        ("!(matrix.node >= 22)", "true"),
        ("github.ref_name != 'MAIN'", "false"),
        ("matrix.fast || secrets.KEY", "true"),
        ("format('py{0}{{x}}', matrix.node)", "py20{x}"),
        ("join(matrix.flags, ' ')", "-a -b"),
        ("contains(fromJSON('[18, 20]'), matrix.node)", "true"),
        ("startsWith(matrix.python-version, '3.') && endsWith('ab', 'B')", "true"),
    ],
)
def test_evaluates_as_the_runner_does(expression, text):
    assert render(f"<${{{{ {expression} }}}}>", CONTEXTS) == (f"<{text}>", ())


@pytest.mark.parametrize(
    "expression",
    ["secrets.KEY", "github.sha", "steps.a.outputs.b || 'x'", "!vars.X", "hashFiles('x')", "1 +", "format('{3}')", ""],
)
def test_what_is_not_known_stays_as_written_and_is_reported(expression):
    written = f"${{{{ {expression} }}}}"
    assert render(f"run {written}", CONTEXTS) == (f"run {written}", (written,))


@given(st.lists(st.sampled_from([*"()[].,!'*<", "&&", "==", "matrix", "flags", "1e999", "join", "format", "toJSON"])))
def test_any_expression_is_resolved_or_reported(tokens):
    text, unresolved = render("${{ " + " ".join(tokens) + " }}", CONTEXTS)
    assert not unresolved or text == unresolved[0]
