import json
import subprocess
import sys
from contextlib import suppress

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


@pytest.mark.parametrize(
    ("typed", "says"),
    [
        ("-V", "darner 0."),
        ("version", "darner 0."),
        ("help prove", "usage: darner prove"),
        ("--help eval run", "usage: darner eval run"),
        ("--json prove --help", "usage: darner prove"),
        ("--max-turns 3 run --help", "usage: darner run"),
        ("--json eval report --help", "usage: darner eval report"),
        ("--session run --help", "usage: darner [-h]"),
        ("--frob", "--frob. See `darner --help`."),
        ("PROVE", "Did you mean `darner prove`?"),
    ],
)
def test_what_people_type_is_understood(typed, says, capsys):
    with suppress(SystemExit):
        main(typed.split())
    assert says in "".join(capsys.readouterr())
