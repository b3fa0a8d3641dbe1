import os
import pty
import shutil
import signal
import subprocess

import pytest

from tests.support.project import DARNER


def test_output_input_and_exit_code_pass_through_from_a_copy_of_the_disk(project):
    project.commit({"a": "committed", "sub/b": ""})
    project.write({"a": "edited ", "new": "new ", ".env": "secret"})
    done = project.darner(
        "sandbox", "--", "sh", "-c", 'cat a new - .env 2>&-; echo "$0" >&2; rm a; exit 9', "x y", stdin="in"
    )
    assert (done.returncode, done.stdout, done.stderr) == (9, "edited new in", "x y\n")
    assert (project.root / "a").read_text() == "edited "


def test_a_folder_without_git(project):
    shutil.rmtree(project.root / ".git")
    project.write({"a": "hello", ".env": "secret"})
    done = project.darner("sandbox", "--json", "--", "ls -A; cat a; rm a")
    assert (done.json["output"], done.json["exit_code"]) == ("a\nhello", 0)
    assert (project.root / "a").exists()


def test_a_limit_is_named(project):
    done = project.darner("sandbox", "--timeout", "0.2", "--", "sleep", "600")
    assert (done.returncode, done.stderr) == (
        124,
        "darner: stopped at the time limit (sandbox_timeout_seconds: 0.2).\n",
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [([], "Name a command"), (["--memory-mb", "lots", "true"], "memory"), (["--sandbox", "none", "true"], "terminal")],
)
def test_bad_usage(project, arguments, words):
    done = project.darner("sandbox", *arguments)
    assert (done.returncode, words in done.stderr) == (2, True)


@pytest.mark.slow
def test_without_isolation_nothing_runs(project, tmp_path):
    (tmp_path / "bwrap").symlink_to(shutil.which("false"))
    env = {"PATH": f"{tmp_path}:{os.defpath}", "DOCKER_HOST": f"unix://{tmp_path}/no-engine.sock"}
    done = project.darner("sandbox", "--", "touch", tmp_path / "ran", env=env)
    assert done.returncode == 3
    assert all(words in done.stderr for words in ("bubblewrap:", "container: No Docker engine", "install bubblewrap"))
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_a_person_at_a_terminal_may_go_without_and_still_gets_a_copy(project):
    project.commit({"a": "hello"})
    keyboard, terminal = pty.openpty()
    argv = [DARNER, "sandbox", "--sandbox", "none", "--", "cat a; rm a"]
    done = subprocess.run(argv, cwd=project.root, stdin=terminal, capture_output=True, env=os.environ | {"CI": ""})
    os.close(keyboard)
    os.close(terminal)
    assert (done.stdout, (project.root / "a").exists()) == (b"hello", True)


@pytest.mark.slow
def test_a_signal_stops_it_and_nothing_is_left(project, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    argv = [DARNER, "sandbox", "--", "echo started; sleep 600"]
    options = {"cwd": project.root, "env": os.environ | {"TMPDIR": str(scratch)}, "stdin": subprocess.DEVNULL}
    with subprocess.Popen(argv, stdout=subprocess.PIPE, **options) as darner:
        assert darner.stdout.readline() == b"started\n"
        darner.send_signal(signal.SIGTERM)
    assert (darner.returncode, list(scratch.iterdir())) == (1, [])
