import pytest

from agent.testing.frames import Locator, own_frames


@pytest.mark.parametrize(
    ("trace", "frames"),
    [
        (
            '  File "t.py", line 3, in test\n  File "/v/site-packages/x.py", line 1, in f\n  File "a.py", line 9, in g',
            ["a.py:9 in g", "t.py:3 in test"],
        ),
        ("    at half (file:///r/a.js:2:9)\n    at run (/r/node_modules/j/x.js:1:1)", ["/r/a.js:2 in half"]),
        (
            "\tat org.junit.Assert.fail(Assert.java:8)\n\tat app//a.b.CTest.adds(CTest.java:7)",
            ["a/b/CTest.java:7 in adds"],
        ),
        (r"   at A.B.Adds() in C:\src\B.cs:line 12", ["C:/src/B.cs:12 in A.B.Adds"]),
        ("\t/usr/local/go/src/testing/testing.go:1 +0x1\n\t/r/a_test.go:8 +0x2", ["/r/a_test.go:8"]),
        ("./spec/a_spec.rb:78:in `block'\n/gems/rspec/x.rb:1:in `run'", ["spec/a_spec.rb:78"]),
    ],
)
def test_keeps_the_projects_frames_innermost_first(trace, frames):
    assert [str(frame) for frame in own_frames(trace)] == frames


def test_finds_a_file_however_its_path_was_printed():
    locator = Locator({"web/src/a.js"}.__contains__, "/repo", ["web"])
    for path in ("src/a.js", "/repo/web/src/a.js", "/home/runner/work/x/x/web/src/a.js", "D:/a/x/web/src/a.js"):
        assert locator.find(path) == "web/src/a.js"
    assert locator.find("../../web/src/a.js") is None
