"""A project for several coders, and scripts that tell them apart."""

import re

from tests.support.messages import call, calls
from tests.support.scripts import FINISH, by_role, edit, plan


def part_of(asked):
    found = re.search(r"Yours is (\w+-\d+)", asked.first)
    return found[1] if found else "main"


def by_part(scripts):
    return lambda asked: (turns := scripts[part_of(asked)])[min(asked.turn, len(turns) - 1)]


class Shelf:
    """Two text files hold the old word, and a red test for each wants the new one."""

    ISSUE = "Rename the old word everywhere\n\nBoth left.dat and right.dat should say new, where they now say old."
    FILES = {
        ".gitignore": "__pycache__/\n",
        ".github/darner.yml": "test_command: python -m unittest\nproof_repeats: 2\n",
        "left.dat": "old\n",
        "right.dat": "old\n",
        "list.dat": "first\n1\n2\n3\nlast\n",
        "test_shelf.py": """\
            import unittest
            from pathlib import Path


            class ShelfTest(unittest.TestCase):
                def test_left(self):
                    self.assertIn("new", Path("left.dat").read_text())

                def test_right(self):
                    self.assertIn("new", Path("right.dat").read_text())
            """,
    }
    LEFT, RIGHT = edit("left.dat", "old", "new"), edit("right.dat", "old", "new")
    SUBTASKS = [{"goal": f"Rename it on the {side}.", "paths": [f"{side}.dat"]} for side in ("left", "right")]

    @classmethod
    def divided(cls, scripts, **roles):
        return by_role(planner=[plan("red_test", subtasks=cls.SUBTASKS)], coder=by_part(scripts), **roles)

    @classmethod
    def contested(cls, scripts, choice="attempt-2", kind="red_test"):
        choose = [call("choose", attempt=choice, reason="It is plainer.")]
        return by_role(planner=[plan(kind)], coder=by_part(scripts), referee=choose)

    @classmethod
    def attempt(cls, word, *more):
        return [calls(edit("left.dat", "old", word), cls.RIGHT, *more, FINISH)]
