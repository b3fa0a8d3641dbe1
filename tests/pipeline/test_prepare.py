"""What a run finds out before its first request to a model."""

from agent.domain.result import Outcome
from tests.support.scripts import GIVE_UP, Dial
from tests.support.solving import solve_in


def test_a_stale_build_is_warned_of_before_the_first_request(project):
    tests = f"            import lib.words\n{Dial.FILES['test_dial.py']}"
    project.commit(Dial.FILES | {".gitignore": "lib/\n", "src/words.py": "", "test_dial.py": tests})
    project.write({"lib/words.py": ""})
    order = []
    solved = solve_in(project, Dial.ISSUE, Dial.script(coder=[GIVE_UP]), listeners=[lambda e: order.append(e.event)])
    (warning,) = [event for event in order if event.type == "notice" and event.topic == "tests"]
    assert "They run a stale build" in warning.text
    assert warning.text in solved.result.warnings
    assert order.index(warning) < order.index(solved.events("stage_started")[1])


def test_nothing_is_spent_where_a_command_with_no_report_is_red_already(project):
    project.commit(Dial.FILES)
    solved = solve_in(project, Dial.ISSUE, Dial.script(), test_command="echo 1 style problem; false")
    assert (solved.result.outcome, solved.server.requests) == (Outcome.FAILED, [])
    assert "1 style problem" in solved.result.message
