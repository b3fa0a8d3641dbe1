import pytest

from agent.proof.edits import CodeEdit
from gates.change import FileChange

PYTHON = "import os\nLIMIT = 1\n\n\nclass Box:\n    def size(self):\n        return len(self.items)\n"
SCRIPT = "const fs = require('fs')\nconst LIMIT = 1\nconst size = (box) => box.length\nmodule.exports = { size }\n"
GO = 'package box\n\nimport "os"\n\nconst Limit = 1\n\nfunc Size(b []int) int {\n\treturn len(b)\n}\n'
RUST = "pub fn size() -> u8 { 1 }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() { assert!(true) }\n}\n"
JAVA = "package box;\nclass Box {\n  int limit = 1;\n  int size() { return 1; }\n}\n"
FILES = {"a.py": PYTHON, "a.js": SCRIPT, "a.ts": "", "a.go": GO, "a.rs": RUST, "A.java": JAVA, "a.json": "{}"}


def edit(path, old, new):
    source = FILES[path]
    assert old in source
    return CodeEdit(FileChange(path, path, source.encode(), source.replace(old, new, 1).encode()))


@pytest.mark.parametrize(
    ("path", "old", "new", "functions"),
    [
        ("a.py", "len(", "1 + len(", ["size"]),
        ("a.py", "len(self.items)", "len(self.items)  # Cheap.", []),
        ("a.py", "import os\n", "import os, re\n__all__ = ['f']\n@cache\ndef f():\n    return 1\n", ["f"]),
        ("a.py", "class Box:", "class Bag(Base):\n    def f(self):\n        return 1\nclass Box:", ["f"]),
        ("a.js", "module.exports = { size }", "const f = () => 1\nmodule.exports = { size, f }", ["f"]),
        (
            "a.ts",
            "",
            "import { a } from 'a'\nexport class Bag { f() { return a } }\nexport const g = () => 1\n",
            ["f", "g"],
        ),
        ("a.go", 'import "os"\n', 'import (\n\t"io"\n\t"os"\n)\nfunc F() int { return 1 }\n', ["F"]),
        ("a.rs", "1 }\n#[cfg(test)]\nmod tests {", "2 }\n#[cfg(test)]\nmod tests {\n#[test] fn two() {}", ["size"]),
        ("A.java", "  int size", "  @Override public int f() { return 2; }\n  int size", ["f"]),
    ],
)
def test_a_change_that_lies_in_functions(path, old, new, functions):
    change = edit(path, old, new)
    assert ([one.name for one in change.functions], change.reaches_past_bodies) == (functions, False)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("a.py", "LIMIT = 1", "LIMIT = 2"),
        ("a.py", "import os\n", ""),
        ("a.py", "    def size", "    @property\n    def size"),
        ("a.py", "    def size(self):\n        return len(self.items)", "    pass"),
        ("a.py", "class Box:\n", "class Box:\n    kind = 'flat'\n"),
        ("a.js", "LIMIT = 1", "LIMIT = -1"),
        ("a.go", "Limit = 1", "Limit = 2"),
        ("a.go", "b []int", "b ...int"),
        ("A.java", "limit = 1", "limit = 2"),
        ("a.json", "{}", "[]"),
    ],
)
def test_a_change_that_acts_with_no_changed_body_running(path, old, new):
    assert edit(path, old, new).reaches_past_bodies


@pytest.mark.parametrize(
    ("new", "is_guard"),
    [
        ("if self.items is None:\n            return\n        return len(self.items)", True),
        ("if self.items:\n            return len(self.items)", True),
        ("if self.items is None:\n            return 0\n        return len(self.items)", False),
        ("try:\n            return len(self.items)\n        except TypeError:\n            return", False),
    ],
)
def test_a_guard_adds_no_work_of_its_own(new, is_guard):
    assert edit("a.py", "return len(self.items)", new).only_guards_or_deletes == is_guard
