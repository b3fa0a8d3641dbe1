"""The example in the manual, run as it is written. Only the model is a fake."""

import re
from pathlib import Path

import pytest

from agent import api
from tests.support.messages import MessagesServer
from tests.support.scripts import Calc

PAGE = (Path(__file__).parents[1] / "docs" / "api.md").read_text()


@pytest.mark.slow
def test_the_example_solves_proves_and_gates(project, monkeypatch, capsys):
    project.commit(Calc.FILES)
    project.git("switch", "--create", "topic")
    project.commit({"tool.bin": "\0\1\2"})
    monkeypatch.chdir(project.root)
    (example,) = re.findall(r"(?ms)^```python\n(.*?)^```", PAGE)
    names = {}
    with MessagesServer(Calc.script()) as model:
        for name, value in model.environ.items():
            monkeypatch.setenv(name, value)
        exec(example, names)

    said = capsys.readouterr().out
    assert "change.patch is proven" in said
    assert b"a + b" in (project.root.parent / "result" / "change.patch").read_bytes()
    assert not names["proof"].proven
    assert names["proof"].reasons[0] in said
    assert "tool.bin: scope/binary" in said


@pytest.mark.parametrize(
    ("arguments", "message"), [({}, "Say what to check"), ({"base": "main", "only": ["x"]}, "'x'")]
)
def test_wrong_arguments_are_named(arguments, message):
    with pytest.raises(api.BadInput, match=message):
        api.run_gates(**arguments)


def test_the_page_names_all_that_is_supported():
    assert [name for name in api.__all__ if not (hasattr(api, name) and name in PAGE)] == []
