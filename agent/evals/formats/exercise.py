"""Makes a small project of a benchmark that asks for one function."""

from typing import Literal

from agent.evals.task import EvalTask

SOLUTION = "solution.py"

_HIDDEN = "test_hidden.py"
_GRADE_SECONDS = 60
_VISIBLE_TEST = """\
import unittest

import solution


class SolutionTest(unittest.TestCase):
    def test_imports(self):
        self.assertEqual(solution.__name__, "solution")
"""
# The benchmarks' checks use the solution's helpers and imports too, so they run in its namespace.
_HIDDEN_TEST = """\
import unittest

import solution

CHECKS = {checks!r}


class HiddenTest(unittest.TestCase):
    def test_checks(self):
        exec(CHECKS, vars(solution))
"""


def exercise(
    task_id: str, source: Literal["humaneval", "mbpp"], statement: str, *, stub: str, solution: str, checks: str
) -> EvalTask:
    return EvalTask(
        id=task_id,
        source=source,
        statement=statement,
        files={SOLUTION: "".join(_lines(stub)), "test_solution.py": _VISIBLE_TEST},
        patch=_rewrite(SOLUTION, _lines(stub), _lines(solution)),
        test_patch=_rewrite(_HIDDEN, None, _lines(_HIDDEN_TEST.format(checks=checks))),
        fail_to_pass=["test_hidden.HiddenTest.test_checks"],
        test_command="python3 -m unittest",
        test_files=[_HIDDEN],
        grade_seconds=_GRADE_SECONDS,
    )


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.replace("\r\n", "\n").removesuffix("\n").split("\n")]


def _rewrite(path: str, old: list[str] | None, new: list[str]) -> bytes:
    """Make a patch that replaces a whole file, or with no `old` adds it."""
    origin, span = (f"a/{path}", f"1,{len(old)}") if old else ("/dev/null", "0,0")
    body = [*(f"-{line}" for line in old or []), *(f"+{line}" for line in new)]
    return "".join([f"--- {origin}\n+++ b/{path}\n@@ -{span} +1,{len(new)} @@\n", *body]).encode()
