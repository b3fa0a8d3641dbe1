from pathlib import Path

import pytest

from agent.action.inputs import OwnInputs, read_inputs
from agent.action.main import MODES
from agent.action.manifest import manifest
from agent.config.load import load_settings
from agent.config.settings import Settings
from agent.config.yamlfile import read_yaml

ROOT = Path(__file__).parents[2]
ACTION = read_yaml(manifest().encode(), "action.yml")


def test_action_yml_is_up_to_date():
    assert (ROOT / "action.yml").read_text() == manifest(), "Run: python -m agent.action.manifest > action.yml"


def test_every_setting_is_an_input_that_overrides_nothing_by_default():
    assert not set(OwnInputs.model_fields) & set(Settings.model_fields)
    for key in set(Settings.model_fields) - {"version"}:
        assert list(ACTION["inputs"][key]) == ["description"]


def test_descriptions_hold_no_expression_for_the_runner_to_reject():
    for name, entry in {**ACTION["inputs"], **ACTION["outputs"]}.items():
        assert entry["description"], name
        assert "${{" not in entry["description"], name


def test_inputs_override_the_file_unless_they_are_empty():
    inputs = read_inputs({"INPUT_MAX_TURNS": "7\n", "INPUT_LABEL": "", "INPUT_ALLOWED_BOTS": "a[bot], b[bot]"})
    settings = load_settings(b"max_turns: 9\nlabel: darner\n", inputs.overrides)
    assert (settings.max_turns, settings.label, settings.allowed_bots) == (7, "darner", ["a[bot]", "b[bot]"])


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.yml")), ids=lambda path: path.name)
def test_examples_use_real_inputs(example):
    jobs = read_yaml(example.read_bytes(), example.name).get("jobs", {}).values()
    for step in (step for job in jobs for step in job.get("steps", []) if "/darner@" in step.get("uses", "")):
        assert set(step["with"]) <= set(ACTION["inputs"])
        assert step["with"].get("mode", "full") in MODES
