import re
from pathlib import Path

from agent.config.reference import reference
from agent.config.settings import Settings


def test_the_manual_is_in_step_with_the_keys():
    page = Path(__file__).parents[2] / "docs" / "settings.md"
    assert page.read_text() == reference(), "Run `python -m agent.config.reference > docs/settings.md`."


def test_every_key_is_explained():
    rows = dict(re.findall(r"(?m)^\| `([\w.]+)` \|.*?(?<!\\)\| (.*) \|$", reference()))
    assert set(Settings.model_fields) - {"version"} <= set(rows)
    assert [key for key in Settings.model_fields if rows.get(key) == ""] == []
