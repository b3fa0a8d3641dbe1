"""Two projects with a bug each, the set-up steps of their workflows, and the turns that fix them."""

import json
import sys

from tests.support.messages import calls
from tests.support.scripts import FINISH, RUN_TESTS, by_role, edit, plan
from tests.support.toolchains import node_modules


class Sample:
    @classmethod
    def script(cls):
        coder = [calls(cls.ADD_TEST, RUN_TESTS), cls.FIX, FINISH]
        return by_role(planner=[plan("bug", [cls.SOURCE, cls.TESTS])], coder=coder)


class EditablePython(Sample):
    """Its tests find the source only through the editable install, which names the checkout's path on the runner."""

    SOURCE, TESTS = "src/shop/totals.py", "tests/test_totals.py"
    FILES = {
        ".gitignore": "__pycache__/\n*.egg-info/\n",
        "pyproject.toml": '[project]\nname = "shop"\nversion = "1"\noptional-dependencies.test = ["pytest"]\n',
        "src/shop/__init__.py": "",
        SOURCE: "def total(prices):\n    return sum(prices[1:])\n",
        TESTS: "from shop.totals import total\n\n\ndef test_no_prices():\n    assert total([]) == 0\n",
    }
    NEW_TEST, MENDED = "test_first_price_counts", "sum(prices)"
    ADD_TEST = edit(TESTS, "== 0\n", f"== 0\n\n\ndef {NEW_TEST}():\n    assert total([2, 3]) == 5\n")
    FIX = edit(SOURCE, "sum(prices[1:])", MENDED)

    @staticmethod
    def set_up(job):
        tools = job.folder / "toolcache/python"
        job.run(sys.executable, "-m", "venv", "--without-pip", tools)
        job.run(sys.executable, "-m", "pip", "--python", tools, "install", "--quiet", "--editable", ".[test]")
        job.add_path(tools / "bin")


class TypeScript(Sample):
    SOURCE, TESTS = "src/totals.ts", "src/totals.test.ts"
    PACKAGE = {"name": "shop", "type": "module", "scripts": {"test": "vitest run"}, "devDependencies": {"vitest": "*"}}
    FILES = {
        ".gitignore": "node_modules/\n",
        "package.json": json.dumps(PACKAGE),
        SOURCE: "export const total = (prices: number[]): number => prices.slice(1).reduce((a, b) => a + b, 0);\n",
        TESTS: """\
            import { expect, test } from "vitest";
            import { total } from "./totals";

            test("no prices", () => expect(total([])).toBe(0));
            """,
    }
    NEW_TEST, MENDED = "first price counts", "prices.reduce("
    ADD_TEST = edit(TESTS, "toBe(0));\n", f'toBe(0));\ntest("{NEW_TEST}", () => expect(total([2, 3])).toBe(5));\n')
    FIX = edit(SOURCE, "prices.slice(1).reduce(", MENDED)

    @staticmethod
    def set_up(job):
        # No hard links, since the copy is given to another user.
        job.run("cp", "--archive", node_modules(), "node_modules")


ISSUE = ("total() leaves out the first price", "`total([2, 3])` gives 3, but it should give 5.")
