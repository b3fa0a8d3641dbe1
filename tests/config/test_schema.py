import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from agent.config.schema import schema


def test_the_published_schema_is_in_step_with_the_keys():
    published = Path(__file__).parents[2] / "docs" / "darner.schema.json"
    assert published.read_text() == schema(), "Run `python -m agent.config.schema > docs/darner.schema.json`."


@pytest.mark.parametrize(
    ("settings", "valid"),
    [
        ({"max_turns": 5, "label": None, "suites": [{"name": "web", "folder": "web"}]}, True),
        ({"max_trns": 5}, False),
        ({"max_turns": "many"}, False),
        ({"suites": [{"folder": "web"}]}, False),
    ],
)
def test_an_editor_judges_a_file_as_darner_does(settings, valid):
    assert Draft202012Validator(json.loads(schema())).is_valid(settings) is valid
