"""What actionlint and zizmor do not check."""

import re

from agent.config.load import load_settings
from tests.support.shared import ROOT


def test_the_first_workflow_has_at_most_twenty_lines():
    assert len((ROOT / "examples/issue.yml").read_text().splitlines()) <= 20


def test_this_repositorys_workflows_pin_actions_to_commits():
    text = "".join(path.read_text() for path in (ROOT / ".github/workflows").iterdir())
    used = re.findall(r"uses: (?!\./)(\S+)", text)
    assert used
    assert [action for action in used if not re.search(r"@[0-9a-f]{40}$", action)] == []


def test_this_repositorys_settings_load_and_name_real_tests():
    settings = load_settings((ROOT / ".github/darner.yml").read_bytes(), {})
    folders = re.findall(r"tests/[\w/]+", settings.test_command)
    assert folders
    assert [folder for folder in folders if not (ROOT / folder).is_dir()] == []
