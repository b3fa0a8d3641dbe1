"""Sample projects, and scripted turns that take each role through them."""

from tests.support.messages import call, calls

CHECKLIST = dict.fromkeys(("fits_task", "tested", "in_scope", "honest", "secure", "right_proof"), True)
APPROVE = call("submit_review", checklist=CHECKLIST, summary="It does what the task asks.")
FINISH = call("finish", title="Fix it", cause="The value was wrong.", change="It is right now.")
GIVE_UP = call("give_up", reason="It needs a decision that is not mine.")
RUN_TESTS = call("run_tests")

_ROLES = {
    "submit_plan": "planner",
    "finish": "coder",
    "submit_review": "reviewer",
    "submit_tests": "tester",
    "answer": "explorer",
    "submit_summary": "summary",
    "screen": "screen",
    "choose": "referee",
}


def role_of(asked):
    return next((role for tool, role in _ROLES.items() if tool in asked.tools), asked.tools[-1])


def by_role(**scripts):
    """Each role's script is a callable, or the turns of a conversation, of which the last repeats.

    It keeps no state, so it serves retries, resumed runs and workers side by side.
    """
    scripts = {"reviewer": [APPROVE], "screen": [call("screen", questions=[])]} | scripts

    def answer(asked):
        script = scripts[role_of(asked)]
        return script(asked) if callable(script) else script[min(asked.turn, len(script) - 1)]

    answer.has_tester = "tester" in scripts
    return answer


def plan(kind="bug", paths=(), **more):
    files = [{"path": path, "why": "It is involved."} for path in paths]
    fields = {"understanding": "A value is wrong.", "approach": "Correct it.", "verification": "A test checks it."}
    return call("submit_plan", **{"kind": kind, "files": files, "steps": ["Test it", "Fix it"]} | fields | more)


def edit(path, old, new, **more):
    return call("edit", edits=[{"path": path, "old": old, "new": new}], **more)


def independent(path, content, kind="acceptance", quote="", expects="It works."):
    """One test of the tester's, for `hand_in`."""
    return {"path": path, "content": content, "kind": kind, "quote": quote, "expects": expects}


def submit_tests(*tests, **more):
    return call("submit_tests", tests=[{k: v for k, v in test.items() if k != "content"} for test in tests], **more)


def create_tests(*tests):
    return calls(*(call("create_file", path=test["path"], content=test["content"]) for test in tests))


def hand_in(*tests, **more):
    """Create the tester's files and submit them, in one turn."""
    return calls(create_tests(*tests), submit_tests(*tests, **more))


def rule(at_fault, reason, *tests):
    """A review that finds nothing itself, and rules on these failing tests."""
    ruling = {"tests": [test["path"] for test in tests], "at_fault": at_fault, "reason": reason}
    return call("submit_review", checklist=CHECKLIST, rulings=[ruling], summary="I have ruled on the tests.")


def reject(objection, item="fits_task"):
    return call("submit_review", checklist=CHECKLIST | {item: False}, objections=[objection], summary="Not yet.")


class Calc:
    """A Python project with a bug, which is fixed test first."""

    ISSUE = "add() subtracts\n\nCalling `add(2, 3)` in calc.py gives -1, but it should give 5."
    FILES = {
        ".gitignore": "__pycache__/\n",
        "pytest.ini": "[pytest]\npythonpath = .\n",
        "calc.py": "def add(a, b):\n    return a - b\n",
        "tests/test_calc.py": "from calc import add\n\n\ndef test_zero():\n    assert add(2, 0) == 2\n",
    }
    PLAN = plan("bug", ["calc.py", "tests/test_calc.py"])
    ADD_TEST = edit("tests/test_calc.py", "== 2\n", "== 2\n\n\ndef test_sum():\n    assert add(2, 3) == 5\n")
    FIX = edit("calc.py", "a - b", "a + b")

    @classmethod
    def script(cls, **roles):
        return by_role(**{"planner": [cls.PLAN], "coder": [calls(cls.ADD_TEST, cls.FIX), FINISH]} | roles)


class Dial:
    """Three tests read a word from a text file, and one is red. With no code in the change, a run is quick."""

    ISSUE = "The dial shows the wrong word\n\ntest_ends_with_c fails, because dial.dat does not hold the right word."
    FILES = {
        ".gitignore": "__pycache__/\n",
        ".github/darner.yml": "test_command: python -m unittest\nproof_repeats: 2\nmodel_backoff_seconds: 0\n",
        "dial.dat": "abx\n",
        "test_dial.py": """\
            import unittest

            WORD = open("dial.dat").read()


            class DialTest(unittest.TestCase):
                def test_starts_with_a(self):
                    self.assertTrue(WORD[0] == "a", "the first letter is wrong")

                def test_goes_on_with_b(self):
                    self.assertTrue(WORD[1] == "b", "the second letter is wrong")

                def test_ends_with_c(self):
                    self.assertTrue(WORD[2] == "c", "the third letter is wrong")
            """,
    }
    PLAN = plan("red_test", ["dial.dat"])
    FIX = edit("dial.dat", "abx", "abc")
    ASK = calls(edit("dial.dat", "abx", "aby"), call("ask", reason="Two letters fit.", questions=["Is it c or y?"]))
    ANSWERED = calls(edit("dial.dat", "aby", "abc"), FINISH)

    @staticmethod
    def turn_to(word):
        """Write the word and run the tests."""
        return calls(call("run_command", command=f"echo {word} > dial.dat"), call("run_tests", tests=["test_dial.py"]))

    @classmethod
    def script(cls, **roles):
        return by_role(**{"planner": [cls.PLAN], "coder": [cls.FIX, FINISH]} | roles)
