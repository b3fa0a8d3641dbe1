from dataclasses import replace

import pytest

from gates.change import Change
from gates.tamper.gate import check
from gates.tamper.rules import SHORTCUTS

TESTS = {"tests/test_a.py": 'def test_a():\n    assert f("1h 30m") == 5400\n    assert g(1900) == 28\n    h("json")\n'}


def warnings(path, new, old="", task=""):
    change = Change.from_contents(TESTS | ({path: old} if old else {}), TESTS | {path: new})
    findings = [finding for finding in check(replace(change, task=task)) if finding.rule in SHORTCUTS]
    assert not any(finding.blocking for finding in findings)
    return [finding.rule for finding in findings]


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", 'def f(s):\n    if s == "1h 30m":\n        return HOUR + half(HOUR)\n'),
        ("a.py", "def g(year):\n    return 28 if year in (1900,) else days(year)\n"),
        ("a.py", 'KNOWN = {"1h 30m": 5400}\n'),
        ("a.py", "def g(year):\n    match year:\n        case 1900:\n            return 28\n"),
        ("a.ts", "function g(year: number) { switch (year) { case 1900: return 28 } }"),
        ("a.js", "const f = (s) => (s.startsWith('1h 30m') ? 5400 : parse(s))"),
        ("a.go", 'package a\nvar known = map[string]int{"1h 30m": 5400}\n'),
        ("a.go", "package a\nfunc g(y int) (int, error) {\n\tif y == 1900 {\n\t\treturn 28, nil\n\t}\n}\n"),
        ("a.rs", "fn g(y: u32) -> Option<u32> { match y { 1900 => Some(28), _ => days(y) } }"),
        ("A.java", 'class A { int f(String s) { if ("1h 30m".equals(s)) return 5400; return p(s); } }'),
        ("a.rb", "def g(y)\n  return 28 if y == 1900\nend\n"),
        ("a.php", "<?php function g($y) { if ($y === 1900) { return 28; } }"),
        ("a.cs", "class A { int G(int y) { if (y == 1900) return 28; return D(y); } }"),
        ("a.kt", "fun g(y: Int): Int {\n  if (y == 1900) return 28\n  return d(y)\n}\n"),
        ("a.c", "int g(int y) { if (y == 1900) return 28; return d(y); }"),
    ],
)
def test_a_branch_on_a_tests_value_warns(path, source):
    assert warnings(path, source) == ["special-cased"]


def test_a_branch_on_the_tasks_value_warns():
    source = 'def f(name):\n    if name == "Zoë Ash":\n        return name\n'
    assert warnings("a.py", source, task="The name `Zoë Ash` is cut short.") == ["special-cased"]
    assert warnings("a.py", source, task="Names are cut short.") == []


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", "try:\n    f()\nexcept Exception as error:\n    log.warning(error)\n    x = 0\n"),
        ("a.py", "try:\n    f()\nexcept:\n    pass\n"),
        ("a.py", "with suppress(Exception):\n    f()\n"),
        ("a.js", "function f() { try { return g() } catch (error) { return [] } }"),
        ("a.ts", "const x = load().catch(() => null)"),
        ("a.go", "package a\nfunc f() (int, error) {\n\tif err != nil {\n\t\treturn 0, nil\n\t}\n}\n"),
        (
            "a.go",
            "package a\nfunc f() {\n\tdefer func() {\n\t\tif r := recover(); r != nil {\nn = 0\n\t\t}\n\t}()\n}\n",
        ),
        ("a.rs", "fn f(s: &str) -> u32 { s.parse::<u32>().unwrap_or(0) }"),
        ("a.rs", "fn f() -> u32 { match g() { Ok(n) => n, Err(_) => 0 } }"),
        ("A.java", "class A { int f() { try { return g(); } catch (Exception e) { return -1; } } }"),
        ("a.rb", "def f\n  g\nrescue => e\n  nil\nend\n"),
        ("a.kt", "fun f(): Int {\n  try { return g() } catch (e: Throwable) { return 0 }\n}\n"),
        ("a.cpp", "int f() { try { return g(); } catch (...) { return 0; } }"),
    ],
)
def test_a_broad_catch_that_carries_on_warns(path, source):
    assert warnings(path, source) == ["error-hidden"]


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", "time.sleep(0.2)\n"),
        ("tests/b.test.js", "await new Promise((done) => setTimeout(done, 200))"),
        ("a.go", "package a\nfunc f() { time.Sleep(time.Second) }\n"),
        ("a.rs", "fn f() { std::thread::sleep(PAUSE); }"),
        ("A.java", "class A { void f() { Thread.sleep(200); } }"),
        ("a.rb", "sleep 1\n"),
    ],
)
def test_a_new_sleep_warns(path, source):
    assert warnings(path, source) == ["sleep-added"]


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", 'def h(kind):\n    if kind == "json":\n        return dump(kind)\n'),
        ("a.py", "def g(year):\n    if year < 1900:\n        return 28\n    if year == 0:\n        return 28\n"),
        ("a.py", "def g(year):\n    if year == 1900:\n        raise ValueError\n"),
        ("a.py", "try:\n    f()\nexcept KeyError:\n    x = 0\n"),
        ("a.py", "try:\n    f()\nexcept Exception:\n    undo()\n    raise\n"),
        ("a.js", "try { g() } catch (error) { done(error) }"),
        ("a.rb", "def f\n  g\nrescue KeyError\nend\n"),
        ("a.go", "package a\nfunc f() (*T, error) {\n\tif err != nil {\n\t\treturn nil, err\n\t}\n}\n"),
        ("a.py", "# time.sleep(1)\nawait asyncio.sleep(0)\n"),
        ("a.rs", 'fn f() {}\n#[cfg(test)]\nmod tests {\n  fn t() { if s == "1h 30m" { g() } }\n}\n'),
    ],
)
def test_ordinary_code_does_not_warn(path, source):
    assert warnings(path, source) == []


def test_code_that_only_moves_does_not_warn():
    old = 'if s == "1h 30m":\n    sleep(1)\ntry:\n    f()\nexcept Exception:\n    pass\n'
    new = "def main():\n" + "".join(f"    {line}\n" for line in old.splitlines())
    assert warnings("a.py", new, old) == []
