import json
from contextlib import ExitStack

import pytest

from agent.cli.terminal.controller import SessionController
from agent.cli.terminal.session import SessionStore
from agent.errors import BadInput
from tests.support.messages import MessagesServer, call, calls
from tests.support.scripts import FINISH, GIVE_UP, Dial, by_role, role_of


def yes(_question):
    return True


@pytest.fixture
def told():
    return []


@pytest.fixture
def open_desk(project, told):
    with ExitStack() as stack:

        def start(*, new=True, **flags):
            shelf = SessionStore(project.root)
            folder = shelf.new() if new else shelf.find(None)
            stack.callback(folder.close)
            return SessionController(folder, flags, told.append, new=new)

        yield start


@pytest.fixture
def serve(monkeypatch):
    with ExitStack() as stack:

        def start(script):
            server = stack.enter_context(MessagesServer(script))
            for name, value in server.environ.items():
                monkeypatch.setenv(name, value)
            return server

        yield start


def shell(desk, command):
    return desk.shell(command, lambda *_: None, yes)


def test_a_change_follows_the_users_edits_across_a_restart_and_can_be_undone_once_applied(project, open_desk, told):
    project.commit({"a.txt": "a\nb\nc\nd\ne\n"})
    project.write({"draft.txt": "not committed\n"})
    desk = open_desk()
    assert "not committed" in shell(desk, "cat draft.txt; sed -i s/e/E/ a.txt").reply
    with pytest.raises(BadInput, match="open in another terminal"):
        open_desk(new=False)
    desk.folder.close()
    project.commit({"a.txt": "A\nb\nc\nd\ne\n"})

    desk = open_desk(new=False)
    assert desk.patch().endswith(b"-e\n+E\n")
    assert told == ["Your uncommitted work is included (1 file).", "Took in your edits to a.txt."]
    assert desk.apply(lambda question: "not proven" not in question) is None
    assert project.git("status", "--short") == ""
    assert desk.apply(yes) == "a.txt"
    desk.undo()
    assert (project.root / "a.txt").read_text() == "A\nb\nc\nd\nE\n"
    desk.apply(yes)
    assert project.git("status", "--short") == ""


def test_a_conflict_is_written_only_after_a_yes(project, open_desk, told):
    project.commit({"a.txt": "one\n"})
    desk = open_desk()
    shell(desk, "echo theirs > a.txt")
    project.write({"a.txt": "mine\n"})
    assert desk.patch().endswith(b"-one\n+theirs\n")
    assert "conflict" in told[-1]
    assert desk.apply(lambda question: "conflict" not in question) is None
    assert (project.root / "a.txt").read_text() == "mine\n"
    desk.apply(yes)
    assert (project.root / "a.txt").read_text() == "<<<<<<< yours\nmine\n=======\ntheirs\n>>>>>>> darner\n"

    desk.folder.close()
    record = desk.folder.path / "session.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format": 2}))
    with pytest.raises(BadInput, match=r"has format 2\. Upgrade Darner"):
        open_desk(new=False)


@pytest.mark.slow
def test_work_that_was_never_judged_cannot_slip_past_the_next_proof(project, open_desk, serve):
    project.commit(Dial.FILES)
    desk = open_desk(max_rounds="1")
    serve(Dial.script(coder=[calls(call("create_file", path="CODEOWNERS", content="* @x\n"), Dial.FIX), GIVE_UP]))
    assert desk.send("task", Dial.ISSUE).outcome == "gave_up"

    server = serve(Dial.script(coder=[FINISH]))
    assert "protected-path at CODEOWNERS" in desk.send("task", "It is fine, finish").reply
    assert "Its edits (not proven): CODEOWNERS, dial.dat" in server.requests[0].first
    shell(desk, "rm CODEOWNERS")
    assert desk.send("task", "And now?").outcome == "proven"
    assert desk.session.standing() == "proven"
    desk.undo()
    assert desk.session.standing() == "unproven"


@pytest.mark.slow
def test_an_answer_continues_the_task_and_going_on_lifts_a_limit(project, open_desk, serve):
    project.commit(Dial.FILES)
    question = call("ask", reason="It is vague.", questions=["Which word?"])
    server = serve(
        by_role(planner=lambda asked: Dial.PLAN if "Which word?" in asked.first else question, coder=[GIVE_UP])
    )
    desk = open_desk(max_turns="1")
    assert desk.send("task", "The dial is wrong").questions == ["Which word?"]
    assert desk.send("task", "It should be abc").outcome == "limit_reached"
    assert all(text in server.requests[1].first for text in ("The dial is wrong", "The user wrote:\nIt should be abc"))
    shell(desk, "cat dial.dat")
    assert desk.go_on().outcome == "gave_up"
    assert list(map(role_of, server.requests)) == ["planner", "planner", "coder"]
