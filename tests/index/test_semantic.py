import sys

import pytest

from agent.config.index import IndexKeys
from agent.errors import BadSettings
from agent.index.locate import load_semantic, locate


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.delitem(sys.modules, "agent.index.semantic", raising=False)
    monkeypatch.setitem(sys.modules, "onnxruntime", None)

    with pytest.raises(BadSettings, match=r"needs onnxruntime.*`semantic` extra"):
        load_semantic("any")


def test_a_folder_without_a_model_says_what_it_should_hold(tmp_path):
    pytest.importorskip("onnxruntime", reason="needs the semantic extra")

    with pytest.raises(BadSettings, match=r"holds tokenizer\.json and onnx/model\.onnx"):
        load_semantic(str(tmp_path))


@pytest.mark.slow
def test_the_real_model_finds_code_that_shares_meaning_but_no_telling_word(index_of):
    pytest.importorskip("onnxruntime", reason="needs the semantic extra")
    index = index_of(
        {
            "app/a.py": "def resize_thumbnail(user):\n    return user.picture.scale()\n",
            "app/b.py": "def check_password(user):\n    return user.credentials.authenticate()\n",
        }
    )
    task = "A user cannot sign in to their account"

    best = locate(index, task, semantic=load_semantic(IndexKeys().embedding_model))[0]

    assert locate(index, task)[0].path == "app/a.py"
    assert best.path == "app/b.py"
    assert "close to the task in meaning" in best.why
