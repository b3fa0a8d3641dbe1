import pytest

from tests.support.project import Project
from tests.support.proving import BASE, FIXED, HONEST, NEGATIVE, TEST_NEGATIVE, TESTS

SETTINGS = {".github/darner.yml": "proof_repeats: 2\nsandbox_env: {PYTEST_DISABLE_PLUGIN_AUTOLOAD: 1}\n"}


@pytest.fixture
def branch(project):
    project.commit(BASE | SETTINGS)
    project.git("switch", "--create", "fix")
    return project


@pytest.mark.slow
def test_proven_from_a_shallow_checkout_whose_base_has_moved_on(branch, tmp_path):
    branch.commit(HONEST)
    branch.git("switch", "main")
    branch.commit({"tests/test_later.py": "def test_later():\n    pass\n"})
    branch.git("clone", "--depth=1", "--branch=fix", f"file://{branch.root}", str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone")
    done = clone.darner("prove", "--base", "origin/main", "--kind", "bug", "--json")
    assert (done.returncode, done.json["proven"]) == (0, True)
    assert (done.json["fail_to_pass"], done.json["regressions"]) == ([NEGATIVE], [])
    assert clone.git("status", "--porcelain", "--ignored") == ""


def test_uncommitted_fix_is_not_proven(branch):
    branch.commit({"tests/test_calc.py": TESTS + TEST_NEGATIVE})
    branch.write({"calc.py": FIXED})
    done = branch.darner("prove", "--base", "main")
    assert done.returncode == 1
    assert "Not proven" in done.stdout
    assert "Only HEAD was tested, not the uncommitted changes to calc.py." in done.stdout


def test_a_log_that_is_forced_to_have_colour_gets_no_spinner(branch):
    branch.commit({"README.md": "Hello\n"})
    done = branch.darner("prove", "--base", "main", "--kind", "docs", env={"FORCE_COLOR": "1", "TERM": "xterm"})
    assert (done.returncode, "\x1b[?25l" in done.stderr) == (0, False)


@pytest.mark.slow
def test_the_change_has_no_say_in_the_settings(branch):
    report = "<testsuite><testcase name='fake'/></testsuite>"
    branch.commit(
        {"calc.py": "def add(a, b): return 0\n", ".github/darner.yml": f'test_command: echo "{report}" > {{junit}}\n'}
    )
    done = branch.darner("prove", "--base", "main", "--kind", "refactor", "--json")
    assert (done.returncode, len(done.json["regressions"])) == (1, 2)


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--base", "nowhere"], 2, "nowhere"),
        (["--base", "main", "--kind", "magic"], 2, "'magic' is not one of bug, feature"),
        (["--base", "main", "--kind", "lint"], 2, "Give --check-command"),
        (["--base", "main", "--test-command", "no-such-runner {junit}"], 2, "do not start"),
        (["--base", "main", "--test-command", "true {junit}"], 1, "never green"),
    ],
)
def test_clear_message_and_exit_code(branch, arguments, code, message):
    branch.commit(HONEST)
    done = branch.darner("prove", *arguments)
    assert done.returncode == code
    assert message in done.stdout + done.stderr
