import multiprocessing
import os
import signal

import pytest

from agent.domain.result import Outcome
from agent.journal.log import read_journal
from tests.support.messages import calls
from tests.support.project import Project
from tests.support.scripts import APPROVE, FINISH, Dial, edit, reject
from tests.support.solving import solve_in

SCRIPT = Dial.script(
    coder=[Dial.turn_to("abcd"), FINISH, calls(edit("dial.dat", "abcd", "abc"), FINISH)],
    reviewer=lambda asked: reject("Drop the d.") if "+abcd" in asked.first else APPROVE,
)
# What a step ends with. A kill right after one of these comes before the checkpoint that would cover it.
STEPS = {"run_started", "model_called", "tool_called", "plan_made", "proof_made", "gates_ran", "reviewed"}


def dial_in(folder):
    project = Project(folder / "project")
    project.commit(Dial.FILES)
    return project


def die_at(step, project):
    steps = []

    def listen(entry):
        steps.extend({entry.event.type} & STEPS)
        if len(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    solve_in(project, Dial.ISSUE, SCRIPT, listeners=[listen])


def killed_and_resumed(folder, step):
    project = dial_in(folder)
    process = multiprocessing.get_context("fork").Process(target=die_at, args=(step, project))
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    return solve_in(project, Dial.ISSUE, SCRIPT, resume=True)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    solved = solve_in(dial_in(tmp_path_factory.mktemp("whole")), Dial.ISSUE, SCRIPT)
    assert solved.result.outcome is Outcome.PROVEN
    return solved


def check_resumes(whole, folder, step):
    resumed = killed_and_resumed(folder, step)
    assert (resumed.result.outcome, resumed.patch) == (Outcome.PROVEN, whole.patch), f"killed at step {step}"
    assert resumed.result.turns == len(resumed.events("model_called")) == whole.result.turns
    assert resumed.result.cost_usd == pytest.approx(sum(call.cost_usd for call in resumed.events("model_called")))


def test_a_run_killed_in_the_middle_resumes_without_paying_twice(whole, tmp_path):
    check_resumes(whole, tmp_path, 9)


@pytest.mark.slow
def test_a_run_killed_at_each_step_resumes_to_the_same_patch(whole, tmp_path):
    steps = sum(entry.event.type in STEPS for entry in read_journal(whole.folder.journal_path))
    assert steps > 20
    for step in range(1, steps + 1):
        check_resumes(whole, tmp_path / str(step), step)


def test_what_was_spent_still_counts(tmp_path):
    project = dial_in(tmp_path)
    solve_in(project, Dial.ISSUE, SCRIPT, max_turns=2)
    again = solve_in(project, Dial.ISSUE, SCRIPT, max_turns=2, resume=True)
    assert (again.result.outcome, again.server.requests) == (Outcome.LIMIT_REACHED, [])
