"""Recipes are given here as data, so that only the trying is under test. Everything runs for real."""

from contextlib import contextmanager

import pytest

from agent.config.settings import Settings
from agent.domain.proof import Check, ProofKind
from agent.journal.log import Journal
from agent.project import trial
from agent.project.recipe import Origin, ProjectRecipe, RecipeCheck, SuiteCandidate
from agent.proof.claim import Claim
from agent.proof.prover import Prover
from agent.testing.result import RunState
from agent.testing.suites import Suite
from agent.workspace.repository import open_repository
from agent.workspace.workspace import open_workspace

CI = Origin("workflow", "ci.yml")
RUN = "python3 -m unittest"
FILES = {
    ".gitignore": "built\n",
    "web/page.js": "",
    "test_it.py": """
        import os, unittest
        class T(unittest.TestCase):
            def test_plain(self): pass
            def test_built(self): self.assertTrue(os.path.exists("built") or os.environ.get("BUILT"))
    """,
}


def candidate(*commands, preferred=False, build=""):
    suites = (
        Suite(each, command=each, build=build, runner="unittest" if RUN in each else "command") for each in commands
    )
    return SuiteCandidate(tuple(suites), CI, preferred)


@pytest.fixture
def attempt(project, monkeypatch):
    head = project.commit(FILES)

    @contextmanager
    def attempt(*candidates, settings=None, always=False, **parts):
        monkeypatch.setattr(trial, "read_recipe", lambda *_, **__: ProjectRecipe(candidates=candidates, **parts))
        settings, entries = settings or Settings(), []
        with open_repository(project.root) as repo, open_workspace(repo, settings) as workspace:
            journal = Journal(listeners=[entries.append])
            tried = trial.try_recipe(workspace, settings, head, journal=journal, always=always)
            yield tried, [entry.event.suite for entry in entries if entry.event.type == "tests_ran"], workspace

    return attempt


@pytest.mark.parametrize(
    ("commands", "winner", "runs"),
    [
        ([RUN], 0, 0),
        ([f"BUILT=1 {RUN}", RUN], 0, 1),
        ([f"BUILT=1 {RUN} && false", f"BUILT=1 {RUN}"], 1, 2),
        ([RUN, f"BUILT=1 {RUN}"], 1, 2),
        ([RUN, f"{RUN} -v"], 0, 2),
        (["no-such-runner", f"false && {RUN}", RUN], 2, 3),
        ([f"{RUN} && false && {RUN}", f"{RUN} -k plain"], 1, 2),
        (["true", RUN], 1, 2),
        (["no-such-runner", "true"], 1, 2),
    ],
)
def test_the_most_complete_report_wins_for_the_fewest_runs(attempt, commands, winner, runs):
    first, *rest = commands
    with attempt(candidate(first, preferred=True), *map(candidate, rest)) as (tried, ran, _):
        assert ([suite.command for suite in tried.suites], ran) == ([commands[winner]], commands[:runs])
        assert len(tried.passed_over) == max(runs - 1, 0)


def test_the_build_goes_with_the_suites(attempt):
    with attempt(candidate(RUN, build="touch built")) as (tried, _, _):
        assert (tried.suites[0].build, tried.runs[RUN].state) == ("touch built", RunState.PASSED)


def test_a_guessed_build_that_fails_is_left_out_and_named(attempt):
    with attempt(candidate(RUN, build="touch built; no-such-bundler")) as (tried, _, _):
        assert (tried.suites[0].build, tried.passed) == ("", 1)
        assert "`no-such-bundler` is not installed" in tried.left_out[0]


@pytest.mark.parametrize(("scope", "kept"), [("partial", 1), ("full", 2)])
def test_a_guessed_suite_that_does_not_start_is_left_out_unless_everything_must_run(attempt, scope, kept):
    with attempt(candidate(RUN, "no-such-runner"), settings=Settings(proof_scope=scope)) as (tried, _, _):
        assert (len(tried.suites), len(tried.left_out)) == (kept, 2 - kept)


def test_a_check_that_is_red_or_cannot_start_is_left_out(attempt):
    checks = tuple(
        RecipeCheck(Check(command=line), CI) for line in ("rm test_it.py", "ls test_it.py", "false", "nolint")
    )
    with attempt(candidate(RUN), checks=checks) as (tried, _, workspace):
        objections = [objection for _, objection in trial.try_checks(workspace, Settings(), tried)]
    assert objections[:3] == [None, None, "It fails already, with exit code 1."]
    assert objections[3].startswith("It did not start. The program `nolint`")


def test_a_check_finds_the_programs_that_it_finds_in_a_proof(attempt):
    check = RecipeCheck(Check(command='echo "$PATH" | grep -q node_modules/.bin'), CI)
    with attempt(candidate(RUN), checks=(check,)) as (tried, _, workspace):
        assert trial.try_checks(workspace, Settings(), tried) == [(check, None)]


@pytest.mark.parametrize(("touched", "proven"), [("notes.txt", True), ("web/page.js", False)])
def test_a_suite_that_was_left_out_blocks_only_changes_in_its_folder(attempt, touched, proven):
    suites = (Suite("py", command=RUN, runner="unittest"), Suite("web", "web", command="no-such-runner"))
    with attempt(SuiteCandidate(suites, CI)) as (tried, _, workspace):
        prover = Prover(workspace, tried.suites, Settings(proof_coverage=False), Journal())
        prover.adopt(tried)
        tree = workspace.repo.with_files(tried.tree, {touched: b"1"})
        proof = prover.prove(Claim(tried.tree, tree, ProofKind.REFACTOR), seconds=900)
    assert proof.proven is proven
    assert "no-such-runner" in (proof.caveats if proven else proof.reasons)[-1]


def trial_run(project, tests, **options):
    head, settings = project.commit({"test_it.py": tests}), Settings(test_command=RUN)
    with open_repository(project.root) as repo, open_workspace(repo, settings) as workspace:
        (run,) = trial.try_recipe(workspace, settings, head, always=True, **options).runs.values()
    return run


@pytest.mark.slow
@pytest.mark.parametrize(("first", "is_cut_off"), [("pass", True), ("self.fail()", False)], ids=["green", "red"])
def test_only_a_green_trial_is_cut_off_when_it_is_seen_to_be_slow(project, first, is_cut_off):
    tests = f"""
        import time, unittest
        class T(unittest.TestCase):
            def test_a(self): {first}
            def test_b(self): time.sleep(3)
    """
    run = trial_run(project, tests, is_slow=lambda *_: True)
    assert run.completed.timed_out is is_cut_off


@pytest.mark.slow
@pytest.mark.parametrize(("first", "is_cut_off"), [("pass", False), ("self.fail()", True)], ids=["green", "red"])
def test_only_a_green_trial_that_is_about_to_end_gets_more_time(project, monkeypatch, first, is_cut_off):
    monkeypatch.setattr(trial, "OVERTIME", 30)
    tests = f"""
        import time, unittest
        class T(unittest.TestCase):
            def test_a(self): {first}
            def test_b(self): time.sleep(5)
    """
    run = trial_run(project, tests, run_seconds=3, is_slow=lambda *_: False)
    assert run.completed.timed_out is is_cut_off


@pytest.mark.slow
def test_the_wait_for_a_slow_command_with_no_report_is_announced(project):
    head, settings, entries = project.commit(FILES), Settings(test_command="sleep 1"), []
    with open_repository(project.root) as repo, open_workspace(repo, settings) as workspace:
        journal = Journal(listeners=[entries.append])
        tried = trial.try_recipe(workspace, settings, head, journal=journal, seconds=600, run_seconds=0.2)
    assert tried.by_exit_code
    assert "Darner waits up to 4 min" in entries[0].event.text


@pytest.mark.slow
def test_a_slow_command_with_no_rival_is_accepted_early_though_a_test_is_red(project):
    tests = """
        import time, unittest
        class T(unittest.TestCase):
            def test_a(self): pass
            def test_b(self): pass
            def test_c(self): self.fail()
            def test_d(self): time.sleep(20)
    """
    run = trial_run(project, tests, is_slow=lambda *_: True)
    assert (run.completed.timed_out, run.passed) == (True, 2)
