import json
import subprocess
import sys

import pytest

from agent.cli.commands import COMMANDS
from agent.cli.main import main


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name, capsys):
    with pytest.raises(SystemExit) as stopped:
        main([name, "--help"])
    assert stopped.value.code == 0
    assert f"usage: darner {name}" in capsys.readouterr().out


def test_the_overview_imports_no_library():
    script = "import sys; from agent.cli.main import main; main(['--help']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "agent.cli.main" in modules
    assert not {"anthropic", "github", "pydantic", "rich"} & set(modules)


def test_a_mistyped_command_gets_the_nearest_one(capsys):
    assert main(["proove"]) == 2
    assert "Did you mean `darner prove`?" in capsys.readouterr().err


def test_with_json_an_error_is_one_object_too(capsys):
    assert main(["junit", "--json"]) == 2
    assert json.loads(capsys.readouterr().out)["exit_code"] == 2
