"""The interactive mode, in a pseudo-terminal. The model's turns are scripted."""

import signal
import threading

import pytest

from tests.support.messages import MessagesServer, call, calls, endless, say
from tests.support.scripts import FINISH, Dial, by_role, edit, plan, role_of
from tests.support.terminal import ALT_ENTER, CTRL_C, CTRL_D, UP, terminal_in


def test_the_commands_that_need_no_model(project):
    project.commit({"a.txt": "one\n"})
    with terminal_in(project) as terminal:
        assert "/export [FILE]" in terminal.do("/help")
        assert "Did you mean /apply?" in terminal.do("/aply")
        assert "may not review its own work" in terminal.do("/model claude-opus-5-5")
        assert "my-model" in terminal.do("/model my-model")

        terminal.enter(rf"!printf 'two\033[2J\n' > a.txt{ALT_ENTER}echo $((6 * 7))")
        terminal.answer("It changed a.txt. Keep that in the session? [y/N]", "y")
        assert "\n42\n" in terminal.wait_for_prompt()
        assert "+two [2J" in terminal.do("/diff")
        assert (terminal.colour_of("-one"), terminal.colour_of("+two")) == ("red", "green")

        terminal.press(f"half a thought{CTRL_C}")
        terminal.wait_for("Up brings back")
        terminal.do("/export ../session.md")
        terminal.press(CTRL_D)
        assert terminal.exit_code() == 0
    assert "```diff\n" in (project.root.parent / "session.md").read_text()
    assert project.git("status", "--short") == ""

    with terminal_in(project, "--continue") as terminal:
        terminal.wait_for_prompt()
        terminal.wait_for("/apply writes it")
        assert "my-model" in terminal.do("/model")
        terminal.enter("/apply")
        terminal.answer("not proven. Apply it anyway?", "y")
        assert "Wrote a.txt" in terminal.wait_for_prompt()
        assert "The old one is kept" in terminal.do("/clear")
        assert "nothing to undo" in terminal.do("/undo")
        terminal.press(UP * 6)
        terminal.wait_for("> half a thought")
    assert project.git("status", "--short") == "M a.txt"


@pytest.mark.slow
def test_a_plan_an_interruption_a_follow_up_and_a_closed_window(project):
    project.commit(Dial.FILES | {"dial.dat": "xxx\n", "README.md": "A dial\n"})
    project.write({"dial.dat": "abx\n"})
    stalled = threading.Event()

    def coder(asked):
        if "Document" in asked.first:
            return [edit("README.md", "A dial", "It shows abc"), endless()][asked.turn]
        if asked.turn == 0:
            return calls(say("The last letter\nis wrong."), call("run_command", command="rm -rf dial.dat"), Dial.FIX)
        if not stalled.is_set():
            stalled.set()
            return endless()
        return FINISH

    def planner(asked):
        return plan("docs", ["README.md"]) if "Document" in asked.first else Dial.PLAN

    script = by_role(planner=planner, coder=coder, explorer=[call("answer", text="It is **abc**.")])
    with MessagesServer(script) as server:
        with terminal_in(project, env=server.environ) as terminal:
            terminal.enter("/plan The dial shows the wrong word")
            terminal.answer("Carry it out?", "y")
            terminal.answer("`rm -rf dial.dat` deletes files. Allow it?", "n")
            assert "  The last letter\n  is wrong." in terminal.wait_for("edit dial.dat")
            assert stalled.wait(120)
            terminal.press(CTRL_C)
            assert "+abc\nStopped. The work so far is kept." in terminal.wait_for_prompt()
            assert "The change is proven" in terminal.do("/continue")
            assert list(map(role_of, server.requests)) == ["planner", "coder", "coder", "coder", "reviewer"]
            assert "It is abc." in terminal.do("/ask What is the word?")
            assert "in all; turns: 5" in terminal.do("/cost")

            terminal.enter("Document the word")
            terminal.wait_for("edit README.md")
            terminal.wait_for("This reply")
            terminal.process.kill(signal.SIGHUP)
            assert terminal.exit_code() == 128 + signal.SIGHUP
        assert "The user wrote: The dial shows the wrong word\nOutcome: proven." in server.requests[-1].first
    assert (project.root / "dial.dat").read_text() == "abx\n"

    with terminal_in(project, "-c") as terminal:
        diff = terminal.do("/diff")
        assert "+It shows abc" in diff
        assert "-abx\n+abc" in diff
        assert "Undid: Document the word" in terminal.do("/undo")
        assert "Wrote dial.dat." in terminal.do("/apply")
    assert (project.root / "dial.dat").read_text() == "abc\n"
    assert project.git("status", "--short") == "M dial.dat"
