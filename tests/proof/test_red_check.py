import pytest

from agent.domain.proof import Check
from agent.errors import BadSettings
from tests.support.proving import BASE, CALC, DOUBLE, prove, said

UNTIDY = BASE | {"calc.py": "import os\n" + CALC}
IGNORING = '[tool.ruff.lint]\nignore = ["F401"]\n'


def check(project, change, base=UNTIDY, command="ruff check --no-cache calc.py"):
    return prove(project, change, base=base, kind="red_check", claim={"check": Check(command=command)})


def test_mended_lint_is_proven(project):
    proof = check(project, {"calc.py": CALC})
    assert proof.proven, proof.reasons
    assert proof.command.endswith("--check-command 'ruff check --no-cache calc.py'")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"calc.py": "import os  # noqa: F401\n" + CALC}, "calc.py:1 silences the checker"),
        ({"pyproject.toml": BASE["pyproject.toml"] + IGNORING}, "still fails with pyproject.toml as the base has it"),
        ({"ruff.toml": IGNORING.replace("tool.ruff.", "")}, "still fails with ruff.toml as the base has it"),
        ({"other.py": ""}, "still fails."),
    ],
)
def test_lint_that_is_silenced_or_left_is_not(project, change, reason):
    assert reason in said(check(project, change))


def test_the_check_must_have_been_red(project):
    assert "succeeds without the change too" in said(check(project, {"other.py": ""}, base=BASE))


@pytest.mark.slow
def test_mending_lint_may_not_break_a_test(project):
    assert check(project, {"calc.py": CALC.replace("* 2", "* 3")}).regressions == [DOUBLE]


def test_checker_that_is_not_installed(project):
    with pytest.raises(BadSettings, match="`no-such-linter` does not start"):
        check(project, {"calc.py": CALC}, command="no-such-linter")
