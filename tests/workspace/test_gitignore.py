from agent.workspace.gitignore import IgnoreRules


def test_the_nearest_file_decides():
    rules = IgnoreRules("a/", lambda: b"!keep.log\n", IgnoreRules("", lambda: b"\xef\xbb\xbf*.log\r\n[\r\n"))
    assert [rules.ignore(path) for path in ("a/keep.log", "a/other.log", "a/b.py")] == [False, True, False]


def test_a_pattern_that_could_take_for_ever_is_passed_over_and_a_deep_one_is_not():
    rules = IgnoreRules("", lambda: b"*a" * 20 + b"*b\n**/gen/**/out/**/*.js\n")
    assert not rules.ignore("a" * 200)
    assert rules.ignore("x/gen/y/out/z/a.js")
