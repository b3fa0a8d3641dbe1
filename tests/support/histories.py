"""A project with every kind of commit that mining meets. Its tests are shell scripts, so they are quick."""

import json
from contextlib import chdir, redirect_stderr, redirect_stdout
from io import StringIO

from agent.cli.main import main
from tests.support.project import Ran

RUNNER = """\
    for test in tests/*_test.py; do
        sh "$test" && result= || result='<failure message="it is red"/>'
        cases="$cases<testcase classname='shop' name='$(basename "$test" _test.py)' file='$test'>$result</testcase>"
    done
    echo "<testsuite>$cases</testsuite>" > "$1"
    """
# It passes on every other run in one copy of the tree.
ALTERNATES = "if [ -e ran ]; then rm ran; false; else touch ran; fi"
START = {
    ".gitignore": "ran\nprivate/\n",
    ".github/darner.yml": "test_command: sh run.sh {junit}\nbuild_command: test ! -e broken\nproof_repeats: 2\n",
    "run.sh": RUNNER,
    "shop.dat": "open\n",
    "tests/open_test.py": "grep -q open shop.dat\n",
}


def stock(project, word):
    return {"shop.dat": (project.root / "shop.dat").read_text() + f"{word}\n"}


def check_for(word, *, besides="true"):
    return {f"tests/{word}_test.py": f"grep -q {word} shop.dat && {{ {besides}; }}\n"}


def write_history(project):
    """Gives the commits that are tasks, by the name of their test."""
    project.commit(START, "Start")
    tasks = {
        "apples": project.commit(stock(project, "apples") | check_for("apples"), "Sell apples\n\nAcked-by: A <a@b>")
    }
    project.commit({"README.md": "A shop.\n"} | {"tests/open_test.py": "grep open shop.dat\n"}, "Docs and tests")
    project.commit(stock(project, "stool") | {"tests/open_test.py": "grep -c open shop.dat\n"}, "Never red")
    project.commit(stock(project, "plums") | check_for("plums") | {"broken": ""}, "Does not build")
    project.commit({"broken": None}, "Fix the build")

    project.git("switch", "--quiet", "--create", "apart")
    project.commit(check_for("pears"), "Expect pears")
    project.commit(stock(project, "pears"), "Sell pears")
    tasks["pears"] = _merge(project, "apart")
    project.git("switch", "--quiet", "--create", "together")
    tasks["figs"] = project.commit(stock(project, "figs") | check_for("figs"), "Sell figs")
    _merge(project, "together")

    project.commit(stock(project, "luck") | check_for("luck", besides=ALTERNATES), "Flaky")
    return tasks


def _merge(project, branch):
    project.git("switch", "--quiet", "main")
    project.git("merge", "--quiet", "--no-ff", branch, "--message", f"Merge pull request #1 from acme/{branch}")
    return project.git("rev-parse", "HEAD")


def darner(folder, *arguments):
    """In this process, which saves a start for each command."""
    with chdir(folder), redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as errors:
        code = main(list(map(str, arguments)))
    return Ran(arguments, code, out.getvalue(), errors.getvalue())


def write_records(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path
