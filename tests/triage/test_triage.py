"""Real histories and real runs. unittest stands in where the runner does not matter, because it starts quickly."""

import textwrap

import pytest

from agent.config.settings import Settings
from agent.domain.proof import Check
from agent.journal.log import Journal
from agent.project.read import find_suites
from agent.testing.report import Case
from agent.triage.executor import ProbeExecutor
from agent.triage.triage import TestsDoNotStart as DoNotStart
from agent.triage.triage import Triage
from agent.workspace.repository import open_repository
from agent.workspace.workspace import open_workspace

slow = pytest.mark.slow
GOOD, BAD = "VALUE = 1\n", "VALUE = 2\n"
CHECKS_VALUE = "assert calc.VALUE == 1"


def module(**bodies):
    methods = "".join(
        f"    def test_{name}(self):\n{textwrap.indent(body, ' ' * 8)}\n" for name, body in bodies.items()
    )
    return f"import os, unittest\nimport calc\n\nclass T(unittest.TestCase):\n{methods}"


def red(name, message="AssertionError", status="failed"):
    return Case(f"test_a.T::test_{name}", f"test_{name}", "test_a.T", status, message=message)


def triage(project, base, *cases, ask=None, seconds=600, **keys):
    settings = Settings(**{"test_command": "python -m unittest"} | keys)
    with (
        open_repository(project.root) as repo,
        open_workspace(repo, settings) as workspace,
        ProbeExecutor(workspace, settings, Journal(), seconds) as lab,
    ):
        head = repo.resolve("HEAD")
        study, suites = Triage(lab, base, head), find_suites(repo, head, settings)
        found = ask(study) if ask else study.of_report(suites, cases) if cases else study.of_suite(suites[0])
    return {failure.name.removeprefix("test_"): failure for failure in found}


def kinds(found):
    return {name: failure.kind for name, failure in found.items()}


@slow
def test_a_failure_is_told_from_the_one_that_it_causes_and_from_one_that_only_sounds_like_an_outage(project):
    tests = module(
        a_dirty="calc.DIRTY = True\n" + CHECKS_VALUE,
        b_victim="assert not hasattr(calc, 'DIRTY')",
        c_retry="if calc.VALUE > 1: raise ConnectionError('Connection refused')",
        d_fine="pass",
    )
    base = project.commit({"calc.py": GOOD, "test_a.py": tests})
    culprit = project.commit({"calc.py": BAD})
    found = triage(project, base, red("a_dirty"), red("b_victim"), red("c_retry", "ConnectionError: refused"))
    assert kinds(found) == {"a_dirty": "regression", "b_victim": "order_dependent", "c_retry": "regression"}
    assert (found["c_retry"].culprit, found["b_victim"].polluter) == (culprit, "test_a.T.test_a_dirty")


@slow
def test_the_order_in_the_report_is_tried_where_the_order_here_is_harmless(project):
    tests = module(a_victim="assert not os.path.exists('left')", b_fine="pass", c_dirty="open('left', 'w')")
    base = project.commit({"calc.py": GOOD, "test_a.py": tests})
    found = triage(project, base, red("c_dirty", "", "passed"), red("b_fine", "", "passed"), red("a_victim"))
    assert found["a_victim"].polluter == "test_a.T.test_c_dirty"


@slow
def test_a_test_that_needs_an_earlier_one_is_bisected_with_it_and_through_a_rename(project):
    tests = module(a_first="calc.READY = True", b_needy="assert calc.READY\n" + CHECKS_VALUE)
    base = project.commit({"calc.py": GOOD, "test_old.py": tests})
    culprit = project.commit({"calc.py": BAD})
    project.commit({"test_old.py": None, "test_a.py": tests})
    failure = triage(project, base, red("b_needy"))["b_needy"]
    assert (failure.kind, failure.culprit) == ("regression", culprit)


@slow
def test_a_new_test_is_blamed_on_what_broke_it_and_unbuildable_commits_are_stepped_over(project):
    base = project.commit({"calc.py": GOOD, "test_b.py": module(fine="pass")})
    project.commit({"test_a.py": module(value=CHECKS_VALUE)})
    project.commit({"calc.py": "def ("})
    project.commit({"calc.py": GOOD + "MORE = 1\n"})
    culprit = project.commit({"calc.py": BAD})
    born_red = project.commit({"test_c.py": module(wrong="assert False")})
    found = triage(project, base)
    assert {name: failure.culprit for name, failure in found.items()} == {"value": culprit, "wrong": born_red}


def test_outages_and_tests_that_are_not_here_take_no_repeats(project):
    lookup = "raise OSError('[Errno -3] Temporary failure in name resolution')"
    base = project.commit({"calc.py": GOOD, "test_a.py": module(disk="pass", online=lookup)})
    found = triage(project, base, red("disk", "OSError: No space left on device"), red("online"), red("gone"))
    assert kinds(found) == {"disk": "infrastructure", "online": "not_reproduced", "gone": "not_reproduced"}
    assert max(failure.runs for failure in found.values()) <= 2


def test_a_command_with_no_report_is_judged_by_its_exit_code(project):
    base = project.commit({"state": "good", "old": "bad"})
    culprit = project.commit({"state": "bad"})
    project.commit({"other": ""})
    (failure,) = triage(project, base, test_command="grep good state").values()
    assert (failure.name, failure.kind, failure.culprit, failure.runs) == ("grep good state", "regression", culprit, 8)

    commands = {"old": "grep good old", "absent": "no-such-linter"}
    found = triage(
        project, base, ask=lambda study: [study.of_check(n, Check(command=c), "", runs=2) for n, c in commands.items()]
    )
    assert kinds(found) == {"old": "preexisting", "absent": "not_reproduced"}


def test_tests_that_do_not_start_are_an_error_and_no_verdict(project):
    base = project.commit({"calc.py": GOOD})
    for cases in ([], [red("value")]):
        with pytest.raises(DoNotStart, match="no-such-runner"):
            triage(project, base, *cases, test_command="no-such-runner")


def test_with_no_time_nothing_is_guessed(project):
    base = project.commit({"calc.py": GOOD})
    found = triage(project, base, red("value"), red("disk", "OSError: No space left on device"), seconds=0)
    assert kinds(found) == {"value": "undetermined", "disk": "infrastructure"}
