"""What models do in an ordinary checkout works here too, or the answer says what to do instead."""

import pytest

from agent.tools.hints import hints_for
from agent.tools.scratch import find_scratch, scripts_run_by

FILES = {"cart.py": "TOTAL = 1\n", "tests/test_cart.py": ""}
FINISH = {"title": "t", "cause": "c", "change": "c"}


def test_git_and_sed_work_across_calls(hands):
    do = hands(FILES)
    do("run_command", command="sed -i s/1/2/ cart.py && python -c 'import cart'")
    assert do.working_copy.changed_paths() == ["cart.py"]
    assert "+TOTAL = 2" in do("run_command", command="git diff")
    do("run_command", command="git stash")
    assert "TOTAL = 1" in do("read_file", path="cart.py")
    assert "git stash pop" in do("finish", **FINISH)
    do("run_command", command="git stash pop")
    assert do("finish", **FINISH) == "Handed in."
    do("run_command", command="git checkout cart.py")
    assert do.working_copy.untouched


def test_git_clean_may_not_delete_what_was_installed(hands):
    do = hands({".gitignore": "built.txt\n"})
    do("run_command", command="touch built.txt stray.py")
    assert "Use `git clean -fd`" in do("run_command", command="git status && git clean -f -dx | tail")
    assert do("run_command", command="git clean -fdq && ls").startswith("Exit code 0.\nbuilt.txt\nIt changed")


def test_git_diff_shows_work_from_before_the_copy_was_made(hands):
    do = hands(FILES)
    do.working_copy.restore(do.working_copy.repo.with_files(do.working_copy.tree, {"cart.py": b"TOTAL = 2\n"}))
    assert "+TOTAL = 2" in do("run_command", command="git diff")


def test_the_file_tools_reach_tmp_and_nothing_else_outside(hands):
    do = hands(FILES)
    assert do("create_file", path="/tmp/try.py", content="print(1)\n") == "Created /tmp/try.py."
    do.edit("/tmp/try.py", "1", "'\\033[31mred'")
    assert do("run_command", command="python /tmp/try.py | tee /tmp/out; ln -s /etc /tmp/link") == "Exit code 0.\nred"
    assert "red" in do("read_file", path="/tmp/out")
    assert do("read_file", path="/tmp/link/passwd").startswith("error (refused)")
    assert "run_command" in do("read_file", path="/etc/passwd")
    assert "cart.py" in do("list_files", path=do.working_copy.copy.path)
    assert do.working_copy.untouched


@pytest.mark.parametrize(
    ("line", "output", "hint"),
    [
        ("cd tests", "", "starts afresh"),
        ("export A=1 && cd tests && pwd", "", "starts afresh"),
        ("cd /testbed && pytest", "bash: line 1: cd: /testbed: No such file or directory", "which is /repo"),
        ("python3.11 -m pip install -e . 2>&1 | tail", "", "already are"),
        ("sudo apt-get -y install x", "", "already are"),
        ("git fetch origin", "", "no network"),
        ("python -m http.server &", "", "background"),
        ("cd tests && python runtests.py", "", None),
        ("serve & sleep 1; curl localhost:80; kill $!", "", None),
        ("grep -r 'pip install' docs", "", None),
    ],
)
def test_what_cannot_work_gets_one_hint(line, output, hint):
    hints = hints_for(line, output, root="/repo", permissions=[])
    assert [hint in each for each in hints] == ([True] if hint else [])


def test_scripts_are_found_behind_their_interpreters():
    line = "cd a && python3 -u b.py c.py; ./d.sh; /venv/bin/python /repo/e.py; python -m pytest f.py; cat g.py"
    assert scripts_run_by(line, "/repo") == ["a/b.py", "a/d.sh", "e.py"]


def test_scratch_files_are_told_from_those_of_the_change(hands):
    scratch = ["cart.py.orig", "check.py", "debug.js", "repro.py", "src/reproduce_issue.py", "test_fix.py"]
    wanted = [
        "changelog/12.rst",
        "src/debug.py",
        "tests/test_repro.py",
        "tmp.py",
        "planned.sh",
        "asked.sh",
        "report.py",
    ]
    working_copy = hands(FILES).working_copy
    files = dict.fromkeys([*scratch, *wanted], b"x\n") | {"cart.py": b"import tmp\n"}
    repo, start = working_copy.repo, working_copy.tree
    suspects, task = ["check.py", "planned.sh", "asked.sh"], "Add asked.sh. To see it, run repro.py."
    assert find_scratch(repo, start, repo.with_files(start, files), suspects, ["planned.sh"], task) == scratch
