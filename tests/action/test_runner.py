import io
import os
import sys
from pathlib import Path

import pytest

from agent.action import paths
from agent.action.inputs import read_inputs
from agent.action.runner import ActionsRunner
from agent.hosts.github.checks import Annotation
from agent.journal.events import Notice, StageStarted
from agent.journal.log import Journal
from agent.safety.redaction import Redactor
from tests.support.github.workflow import obeyed

SECRET = "Zq81-secret-" + "Value-77"
CONTAINER = {
    "GITHUB_WORKSPACE": "/github/workspace",
    "RUNNER_TEMP": "/github/runner_temp",
    "INPUT_RUNNER_TEMP": "host:/home/runner/work/_temp",
}


def log_of(act):
    stream = io.StringIO()
    with ActionsRunner({}, stream, Redactor([SECRET])) as runner:
        act(runner)
    assert SECRET not in stream.getvalue()
    return stream.getvalue()


def test_stages_are_groups_and_nothing_else_is_obeyed():
    def act(runner):
        journal = Journal(listeners=[runner.listen])
        journal.append(StageStarted(stage="plan"))
        journal.append(Notice(topic="x", text="::add-mask::e ##[error]forged"))
        journal.append(StageStarted(stage="code"))
        runner.log(f"one\n  ::set-env name=A::{SECRET}\n")

    assert obeyed(log_of(act)) == ["::group::plan", "::endgroup::", "::group::code", "::endgroup::"]


def test_a_message_or_a_path_cannot_start_another_command():
    annotation = Annotation("a,b:c\n.py", 3, "failure", "tamper/x", f"100%\r\n::warning::{SECRET}")
    assert obeyed(log_of(lambda runner: runner.annotate(annotation))) == [
        "::error file=a%2Cb%3Ac%0A.py,line=3,title=tamper/x::100%25%0D%0A::warning::[REDACTED]"
    ]


@pytest.mark.parametrize(
    ("inside", "outside"),
    [("/github/runner_temp/darner", "/home/runner/work/_temp/darner"), ("/github/workspace/out/x", "out/x")],
)
def test_paths_in_outputs_work_outside_the_container(inside, outside):
    assert paths.for_later_steps(Path(inside), read_inputs(CONTAINER), CONTAINER) == outside


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_what_root_made_goes_to_the_workspaces_owner(tmp_path):
    workspace, outside = tmp_path / "work", tmp_path / "outside"
    workspace.mkdir()
    outside.touch()
    os.chown(workspace, 1001, 1002)
    result = workspace / "new" / "result"
    made = paths.first_missing(result)
    result.mkdir(parents=True)
    (result / "result.json").touch()
    (result / "link").symlink_to(outside)
    paths.hand_back(made, {"GITHUB_WORKSPACE": str(workspace)})
    assert {(path.lstat().st_uid, path.lstat().st_gid) for path in workspace.rglob("*")} == {(1001, 1002)}
    assert outside.stat().st_uid == 0


def test_commands_are_switched_off_only_around_text_that_could_be_one():
    def act(runner):
        runner.group("plan")
        runner.log("tests/test_a.py::test_b passed")
        runner.group("code")
        runner.log("one\r\u00a0::add-mask::a\n::add-mask::b")
        print("a library says ##[add-mask]c", file=sys.stderr)

    log = log_of(act)
    assert log.startswith("::group::plan\ntests/test_a.py::test_b passed\n::endgroup::\n::group::code\n")
    assert log.count("::stop-commands::") == 2
    assert obeyed(log) == ["::group::plan", "::endgroup::", "::group::code", "::endgroup::"]
