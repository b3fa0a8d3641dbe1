import subprocess
import sys

import pytest

from tests.support.project import Project

QUICK = ["--set", "sandbox_env={PYTEST_DISABLE_PLUGIN_AUTOLOAD: 1}"]
TESTS = """\
import os
import calc

def test_pollutes():
    calc.DIRTY = True

def test_victim():
    assert not hasattr(calc, "DIRTY")

def test_half():
    assert calc.half(4) == 2

def test_old():
    assert calc.half(1) == 7

def test_download():
    if os.environ.get("IN_CI"):
        raise OSError("[Errno 101] Network is unreachable")

def test_elsewhere():
    assert not os.environ.get("IN_CI")
"""


def verdicts(ran):
    assert ran.returncode == 0, ran.stderr
    return {failure["name"]: (failure["kind"], failure["culprit"]) for failure in ran.json["failures"]}


@pytest.mark.slow
def test_the_kinds_are_told_from_pytests_own_report_in_a_shallow_checkout(project, tmp_path):
    project.commit({"calc.py": "def half(n):\n    return n // 2\n", "test_calc.py": TESTS, "test_more.py": ""})
    project.git("switch", "--create", "topic")
    project.commit({"notes": "1"})
    culprit = project.commit({"calc.py": "def half(n):\n    return n // 3\n"})
    unloadable = project.commit({"test_more.py": "from calc import third\n"})
    report = tmp_path / "junit.xml"
    options = [f"--junitxml={report}", "--continue-on-collection-errors"]
    variables = {"IN_CI": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    subprocess.run([sys.executable, "-m", "pytest", *options], cwd=project.root, env=variables)
    project.git("clone", "--quiet", "--depth=1", f"file://{project.root}", tmp_path / "shallow")

    found = verdicts(Project(tmp_path / "shallow").darner("triage", "--base=main", "--junit", report, "--json", *QUICK))
    assert found == {
        "test_victim": ("order_dependent", None),
        "test_half": ("regression", culprit),
        "test_more": ("regression", unloadable),
        "test_old": ("preexisting", None),
        "test_download": ("infrastructure", None),
        "test_elsewhere": ("not_reproduced", None),
    }


def test_a_green_report_needs_no_run_and_a_useless_one_is_refused(project):
    project.commit({"green.xml": '<testsuite><testcase name="a"/></testsuite>', "cut.xml": "<testsuite><testc"})
    assert project.darner("triage", "--base", "HEAD", "--junit", "green.xml").stdout.startswith("No test fails.")
    refused = project.darner("triage", "--base", "HEAD", "--junit", "cut.xml")
    assert (refused.returncode, "cut off" in refused.stderr) == (2, True)
