import pytest

from agent.domain.result import Outcome, Result
from agent.domain.task import Task
from agent.errors import BadInput
from agent.journal.folder import ResultFolder

RESULT = Result(task=Task(key="k", origin="text", title="t", start="a", base="a", target="main"))


def test_a_result_and_its_patch_come_back(tmp_path):
    folder = ResultFolder(tmp_path / "new" / "out")
    folder.save(RESULT, b"\xff patch")
    ended = RESULT.model_copy(update={"outcome": Outcome.GAVE_UP})
    folder.save(ended)
    assert (folder.load(), folder.patch()) == (ended, b"\xff patch")


@pytest.mark.parametrize(
    ("content", "says"), [("{", "not valid JSON"), ("{}", "damaged: task"), ('{"format": 7}', "Upgrade Darner")]
)
def test_a_damaged_result_is_named(tmp_path, content, says):
    (tmp_path / "result.json").write_text(content)
    with pytest.raises(BadInput, match=says):
        ResultFolder(tmp_path).load()


def test_a_link_in_the_folder_is_not_followed(tmp_path):
    (tmp_path / "canary").write_text("secret")
    (tmp_path / "change.patch").symlink_to(tmp_path / "canary")
    with pytest.raises(BadInput, match="is a link"):
        ResultFolder(tmp_path).patch()
