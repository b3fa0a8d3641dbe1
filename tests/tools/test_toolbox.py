import threading

from agent.domain.proof import Check
from agent.llm.model import ToolCall
from agent.tools.catalog import CODING
from agent.tools.tool import Tool
from agent.tools.toolbox import Toolbox

FILES = {"a.py": "x = 1\n", "Makefile": "lint:\n\t@echo untidy; false\n"}
FINISH = ("finish", {"title": "t", "cause": "c", "change": "c"})


def test_schemas_are_flat_and_described():
    for tool in CODING:
        spec = tool.spec()
        assert spec.description
        assert not any(keyword in str(spec.schema) for keyword in ("$ref", "anyOf", "'title'"))


def test_a_bad_call_is_answered_with_what_to_mend(hands):
    do = hands(FILES)
    assert "Your tools are: list_files" in do("bash")
    assert do("read_file", file="a.py") == (
        "error (invalid_arguments): path: Field required; file: Extra inputs are not permitted"
    )
    assert [event.decision for event in do.events] == ["invalid", "invalid"]


def test_what_is_not_granted_is_neither_offered_nor_run(hands):
    do = hands(FILES, permissions=["read"])
    assert not {"edit", "run_tests", "run_command"} & {spec.name for spec in do.toolbox.specs}
    assert do.edit("a.py", "1", "2").startswith("error (denied)")
    assert do.working_copy.untouched
    assert (do.events[0].tool, do.events[0].decision, do.events[0].failed) == ("edit", "denied", True)


def test_the_shell_free_profile_still_lints(hands):
    do = hands(FILES, shell=False)
    assert do("run_command", command="true").startswith("error (denied)")
    assert do("run_lint").startswith("Exit code 2.\nuntidy")


def test_lint_runs_cis_checks_on_a_clean_checkout_and_says_whose_fault_a_failure_is(hands):
    lines = ["git diff --exit-code && touch left.txt", "! grep TODO notes.txt", "false", "no-such-linter"]
    do = hands({"notes.txt": "done\n"}, ci_checks=[Check(command=line) for line in lines])
    do.edit("notes.txt", "done", "TODO")
    assert do("run_lint").split("\n\n") == [
        "`git diff --exit-code && touch left.txt` passes.",
        "`! grep TODO notes.txt` fails with your change, and passes without it. Exit code 1.\nTODO",
        "`false` fails without your change too, so it does not count.",
        "`no-such-linter` cannot start or end here, so it does not count.",
    ]
    assert do.working_copy.changed_paths() == ["notes.txt"]


def test_a_risky_command_needs_a_yes_where_there_is_someone_to_ask(hands):
    replies, asked = [False, True], []
    do = hands(FILES, approve=lambda risk: asked.append(risk) or replies.pop(0))
    assert do("run_command", command="echo hi") == "Exit code 0.\nhi"
    assert "The user said no" in do("run_command", command="rm -rf a.py")
    assert do("run_command", command="rm -rf a.py").endswith("It changed these files:\na.py")
    assert asked == ["`rm -rf a.py` deletes files"] * 2
    assert [event.decision for event in do.events] == ["allowed", "denied", "approved"]


def test_work_cannot_end_in_a_turn_whose_edit_failed(hands):
    do = hands(FILES)
    assert "changed nothing" in do(FINISH[0], **FINISH[1])
    do.edit("a.py", "1", "2")
    answers = do.turn(("edit", {"edits": [{"path": "a.py", "old": "7", "new": "8"}]}), FINISH)
    assert "An earlier call of this turn failed" in answers[1].text


def test_reads_of_one_turn_run_side_by_side(hands):
    both_started = threading.Barrier(2, timeout=30)

    class Meet(Tool):
        name = "meet"
        tier = "read"

        def run(self, context):
            return str(both_started.wait())

    toolbox = Toolbox([Meet], hands(FILES).toolbox.context, "test", None)
    answers = toolbox.answer([ToolCall("a", "meet", {}), ToolCall("b", "meet", {})])
    assert [answer.call.id for answer in answers] == ["a", "b"]
    assert {answer.text for answer in answers} == {"0", "1"}
