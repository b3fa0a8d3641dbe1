import shutil

import pytest

from agent.tools.catalog import TRYING

FILES = {".gitignore": "__pycache__/\n", "cart.py": "TOTAL = 1\n"}
TEST = {
    "path": "test_new.py",
    "content": "import unittest, cart\nclass T(unittest.TestCase):\n"
    " def test_it(self): self.assertEqual(cart.TOTAL, 2)\n",
}


def test_what_a_command_changes_reaches_neither_the_work_nor_the_next_call(hands):
    do = hands(FILES).use(TRYING)
    script = {"path": "try.sh", "content": "echo 'TOTAL = 5' > cart.py; cat cart.py"}
    assert do("run_command", command="sh try.sh", files=[script]) == "Exit code 0.\nTOTAL = 5"
    assert do("run_command", command="ls; cat cart.py") == "Exit code 0.\ncart.py\nTOTAL = 1"
    assert do.working_copy.sync() == []


def test_with_an_old_tree_both_results_are_shown(hands):
    do = hands(FILES)
    do.edit("cart.py", "1", "2")
    do.use(TRYING, old_tree=do.working_copy.services.start)
    before, after = do("run_tests", tests=["test_new.py"], files=[TEST]).split("After the change:")
    assert "1 != 2" in before
    assert "1 passed" in after
    assert do("run_command", command="echo hi") == "The same before and after the change:\nExit code 0.\nhi"
    assert do.working_copy.observations == []


def test_the_coders_settings_govern_them(hands):
    do = hands(FILES, shell=False, permissions=["read", "execute"]).use(TRYING)
    assert [spec.name for spec in do.toolbox.specs] == ["run_tests"]
    assert do("run_command", command="true").startswith("error (denied)")
    assert do("run_tests", tests=["test_new.py"], files=[TEST]).startswith("error (denied)")


def test_a_failing_run_names_the_functions_that_it_went_through(hands):
    source = "def rate():\n    return 3\n\n\ndef total():\n    return rate()\n"
    source += "\n\ndef on_import():\n    pass\n\n\non_import()\n"
    do = hands(FILES | {"cart.py": source}).use(TRYING)
    test = TEST | {"content": TEST["content"].replace("TOTAL", "total()")}
    through = "went through:\ncart.py:5-6\ttotal\ncart.py:1-2\trate"
    assert do("run_tests", tests=["test_new.py"], files=[test]).endswith(through)
    assert do("run_command", command="python -c 'import cart; assert cart.total() == 2'").endswith(through)
    assert do("run_command", command="python -c 'import cart; cart.total()'") == "Exit code 0.\n(no output)"


@pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")
def test_so_does_a_failing_script_in_node(hands):
    do = hands({"cart.js": "function rate() { return 3 }\nfunction idle() {}\nexports.total = () => rate()\n"})
    answer = do.use(TRYING)("run_command", command="node -e 'process.exitCode = require(`./cart`).total()'")
    assert answer.endswith("went through:\ncart.js:1-1\trate\ncart.js:3-3\ttotal")
