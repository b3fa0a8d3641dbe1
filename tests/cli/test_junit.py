RED = """\
<testsuite><testcase classname="tests.test_a" name="test_half"><failure message="assert 1 == 2">\
/home/runner/work/app/app/tests/test_a.py:4: AssertionError</failure></testcase></testsuite>"""


def test_a_red_report_exits_1_with_paths_of_the_repository(project):
    project.write({"junit.xml": RED, "tests/test_a.py": ""})
    ran = project.darner("junit", "junit.xml", "--json")
    (failure,) = ran.json["failures"]
    assert (ran.returncode, ran.json["green"], ran.json["cases"], ran.json["failed"]) == (1, False, 1, 1)
    assert (failure["name"], failure["file"], failure["line"]) == ("test_half", "tests/test_a.py", 4)


def test_a_green_report_exits_0(project):
    project.write({"out/a.xml": '<testsuite><testcase name="a"/></testsuite>'})
    ran = project.darner("junit", "out")
    assert (ran.returncode, ran.stdout) == (
        0,
        "Green: 0 failing. As written: cases 1, failed 0, errored 0, skipped 0.\n",
    )


def test_a_missing_report_is_bad_input(project):
    ran = project.darner("junit", "gone.xml")
    assert ran.returncode == 2
    assert "No report at gone.xml" in ran.stderr
