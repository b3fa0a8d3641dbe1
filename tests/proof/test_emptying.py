import shutil
import subprocess

import pytest

from agent.proof.emptying import emptied, functions_in
from gates.grammars import language_of, parse

# Each program prints 6, unless `triple` is emptied. The other functions show that their shapes still compile.
PROGRAMS = {
    "a.py": (
        "def triple(n):\n    '''Doc.'''\n    if n:\n        return 3 * n\n"
        "class A:\n    def one(self): return 1\n    async def two(self):\n        '''Doc.'''\n"
        "def main():\n    print(triple(2))\nmain()\n",
        "python3 a.py",
        "None",
    ),
    "a.js": (
        "const triple = (n) => 3 * n;\nclass A { constructor() { this.a = 1 } get b() { return 1 } }\n"
        "const o = { c: () => ({}), *d() { yield 1 } };\nfunction main() { console.log(triple(2)) }\nmain()\n",
        "node a.js",
        "undefined",
    ),
    "a.ts": (
        "function triple(n: number): number { return 3 * n }\nclass A { set b(n: number) {} }\n"
        "function main() { console.log(triple(2)) }\nmain()\n",
        "bun a.ts",
        "undefined",
    ),
    "a.go": (
        'package main\nimport ("fmt"; "errors")\ntype T struct{}\nfunc triple(n int) int { return 3 * n }\n'
        'func (T) a() (*T, error) {\n\treturn nil, errors.New("a")\n}\nfunc b() (n int, err error) { return }\n'
        "func main() { fmt.Println(triple(2)) }\n",
        "go run a.go",
        "0",
    ),
    "a.rs": (
        "fn triple(n: i32) -> i32 { 3 * n }\nstruct T;\nimpl T { const fn a() -> T { T } }\n"
        'fn b() -> Result<(), String> { Err("b".into()) }\nfn main() { println!("{}", triple(2)) }\n',
        "rustc -A dead_code a.rs && ./a",
        "0",
    ),
    "A.java": (
        "class A {\n  A() { this(1); }\n  A(int n) {}\n  static int triple(int n) { return 3 * n; }\n"
        '  boolean b() { return true; }\n  String c() { return ""; }\n'
        "  public static void main(String[] a) { System.out.println(triple(2)); }\n}\n",
        "java A.java",
        "0",
    ),
    "a.rb": (
        "def triple(n)\n  3 * n\nend\ndef b = 1\ndef main\n  p triple(2)\nend\nmain\n",
        "ruby a.rb",
        "nil",
    ),
    "a.c": (
        '#include <stdio.h>\nint triple(int n) { return 3 * n; }\nchar *b(void) { return "b"; }\n'
        'int main(void) { printf("%d", triple(2)); }\n',
        "cc a.c && ./a.out",
        "0",
    ),
    "a.cpp": (
        "#include <cstdio>\nstruct T { T() {} int &b() { return n; } int n; };\nint triple(int n) { return 3 * n; }\n"
        'int main() { printf("%d", triple(2)); }\n',
        "c++ a.cpp && ./a.out",
        "0",
    ),
    "a.php": (
        "<?php\nfunction triple(int $n): int { return 3 * $n; }\nfunction main() { echo triple(2); }\nmain();\n",
        "php a.php",
        "0",
    ),
}
UNCOMPILED = {
    "a.kt": ("fun triple(n: Int): Int {\n  return 3 * n\n}\nfun b() = 1\n", "if (true) return 0;"),
    "a.cs": ("class A { int triple(int n) { return 3 * n; } int b() => 1; }", "return default;"),
}


def rewritten(path, text, *, failing=False):
    functions = [one for one in functions_in(path, text.encode()) if one.name != "main"]
    assert "triple" in [one.name for one in functions]
    return emptied(text.encode(), functions, failing=failing)


@pytest.mark.parametrize("failing", [False, True])
@pytest.mark.parametrize("path", [*PROGRAMS, *UNCOMPILED])
def test_the_result_parses_and_keeps_the_old_body(path, failing):
    source = rewritten(path, (PROGRAMS | UNCOMPILED)[path][0], failing=failing)

    assert not parse(language_of(path), source).root_node.has_error, source
    assert b"3 * " in source


@pytest.mark.parametrize("path", UNCOMPILED)
def test_the_empty_value_fits_the_return_type(path):
    text, statement = UNCOMPILED[path]
    assert statement in rewritten(path, text).decode()


@pytest.mark.slow
@pytest.mark.parametrize("path", PROGRAMS)
def test_an_emptied_function_returns_nothing_and_a_failing_one_fails(path, tmp_path):
    text, command, empty = PROGRAMS[path]
    if not shutil.which(command.split()[0]):
        pytest.skip(f"{command.split()[0]} is not installed")

    def run(*, failing):
        (tmp_path / path).write_bytes(rewritten(path, text, failing=failing))
        return subprocess.run(["sh", "-c", command], cwd=tmp_path, capture_output=True, text=True, check=False)

    quiet, loud = run(failing=False), run(failing=True)
    assert quiet.stdout.strip() == empty, quiet.stderr
    assert loud.returncode
    assert "emptied" in loud.stdout + loud.stderr or path.endswith((".c", ".cpp"))


def test_an_inner_function_is_part_of_the_outer_one():
    [function] = functions_in("a.py", b"X = 1\ndef outer():\n    def inner():\n        pass\n")
    assert (function.name, function.lines) == ("outer", range(2, 5))


def test_a_file_without_a_grammar_has_no_functions():
    assert functions_in("a.zig", b"fn main() void {}") == []
