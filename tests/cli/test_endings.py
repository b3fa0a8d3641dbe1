"""However a command is cut short, its verdict stands, its ending is saved, and nothing is left behind."""

import errno
import json
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent.cli.main import main
from agent.errors import BadInput, explain, file_error
from agent.journal.folder import ResultFolder
from gates.git import GitFailed, run_git
from tests.support.messages import MessagesServer, call
from tests.support.project import DARNER
from tests.support.scripts import Dial

GATES = "gates --base HEAD~1 --only scope"


def shell(project, line, env=None):
    command = ["bash", "-c", f"{DARNER} {line}; exit ${{PIPESTATUS[0]}}"]
    return subprocess.run(command, cwd=project.root, env=os.environ | (env or {}), capture_output=True, text=True)


@pytest.mark.parametrize("output", ["--json | true", "2>&1 | true", "--json >&- <&-"])
def test_a_reader_who_leaves_changes_no_verdict(project, output):
    project.commit()
    project.commit({".github/workflows/a.yml": "a: 1\n"})
    done = shell(project, f"{GATES} {output}")
    assert (done.returncode, done.stderr) == (1, "")


def test_output_that_was_lost_is_no_success(project):
    done = shell(project, "--help > /dev/full")
    assert (done.returncode, done.stderr) == (3, "darner: Cannot write the output: No space left on device.\n")


@pytest.mark.slow
@pytest.mark.parametrize(("command", "code"), [("seq 100000; exit 7", 7), ("yes", 141)])
def test_a_sandboxed_command_outlives_its_reader_unless_it_prints_without_end(project, command, code):
    project.commit()
    assert shell(project, f"sandbox -- '{command}' | head -1").returncode == code


def start(project, tmp_path, *arguments, env=None):
    """Start Darner, and return once a command in its sandbox has made the file `started`."""
    temp = tmp_path / "temp"
    temp.mkdir()
    environ = os.environ | (env or {}) | {"TMPDIR": str(temp)}
    # Tests that run under nohup would pass on that a hang-up is ignored.
    command = ["env", "--default-signal=HUP", DARNER, *arguments]
    process = subprocess.Popen(command, cwd=project.root, env=environ, stderr=subprocess.PIPE)
    process.stderr.close()
    while not any("started" in files for _, _, files in os.walk(temp)):
        assert process.poll() is None
        time.sleep(0.05)
    return process, temp


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_a_signal_leaves_no_copies(project, tmp_path, number):
    project.commit(Dial.FILES)
    project.commit({"dial.dat": "abc\n"})
    process, temp = start(project, tmp_path, "prove", "--base", "HEAD~1", "--test-command", "touch started; sleep 60")
    process.send_signal(number)
    assert (process.wait(), list(temp.iterdir())) == (128 + number, [])


@pytest.mark.slow
def test_a_run_with_no_reader_keeps_its_folder_to_itself_and_saves_its_ending_on_a_hang_up(project, tmp_path):
    project.commit(Dial.FILES)
    out = tmp_path / "out"
    coder = [Dial.FIX, call("run_command", command="touch started; sleep 60")]
    with MessagesServer(Dial.script(coder=coder)) as server:
        process, temp = start(project, tmp_path, "run", Dial.ISSUE, "--out", out, env=server.environ)
        second = project.darner("run", "Another task", "--out", out, env=server.environ)
        process.send_signal(signal.SIGHUP)
        assert (process.wait(), list(temp.iterdir())) == (1, [])
    assert second.returncode == 2
    assert "Another run is writing to" in second.stderr
    assert json.loads((out / "result.json").read_text())["outcome"] == "cancelled"
    assert "+abc" in (out / "change.patch").read_text()


def test_a_folder_is_held_against_others_and_only_while_it_is_used(tmp_path):
    def take():
        with ResultFolder(tmp_path / "link").held():
            return True

    (tmp_path / "link").symlink_to("out")
    with ThreadPoolExecutor(1) as other:
        with ResultFolder(tmp_path / "out").held():
            assert take()
            assert isinstance(other.submit(take).exception(), BadInput)
        assert other.submit(take).result()


@pytest.mark.parametrize(
    ("number", "code"), [(errno.ENOSPC, 3), (errno.EDQUOT, 3), (errno.EISDIR, 2), (errno.EACCES, 2)]
)
def test_the_exit_code_follows_the_cause(number, code):
    assert file_error("write a", OSError(number, os.strerror(number))).exit_code == code


def test_a_full_disk_is_neither_a_bug_nor_an_answer_from_git(project):
    assert str(explain(OSError(errno.ENOSPC, "No space left on device"))) == "Cannot continue: No space left on device."
    project.commit({"a": "a"})
    with pytest.raises(Exception, match="No space left") as failed:
        run_git(project.root / ".git", "archive", "--output=/dev/full", "HEAD")
    assert not isinstance(failed.value, GitFailed)
    assert failed.value.exit_code == 3


def test_a_report_that_cannot_be_written_exits_3(project, monkeypatch):
    project.commit()
    project.commit({"a.txt": "a\n"})
    monkeypatch.chdir(project.root)
    assert main([*GATES.split(), "--sarif", "/dev/full"]) == 3
