def test_digests_standard_input(project):
    assert project.darner("logs", "-", stdin="\x1b[31merror: no such table\x1b[0m\n").stdout == "error: no such table\n"


def test_workflow_commands_in_a_log_are_not_obeyed(project):
    lines = project.darner("logs", "-", stdin="::add-mask::x\n", env={"GITHUB_ACTIONS": "true"}).stdout.splitlines()
    token = lines[0].removeprefix("::stop-commands::")
    assert lines[1:] == ["::add-mask::x", f"::{token}::"]


def test_an_archive_is_refused_with_advice(project):
    project.write({"logs.zip": b"PK\x03\x04rest"})
    ran = project.darner("logs", "logs.zip")
    assert ran.returncode == 2
    assert "Unpack it" in ran.stderr
