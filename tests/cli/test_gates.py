import json
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.support.project import DARNER
from tests.support.registry import python_package, serve_registry
from tests.support.tokens import noise

TOKEN = "ghp" + "_" + noise(36)
SETTINGS = ".github/darner.yml"


def rules(ran):
    return {(f["gate"], f["rule"], f["path"], f["line"], f["blocking"]) for f in ran.json["findings"]}


def test_all_five_gates_report_on_one_change(project):
    base = project.commit(
        {"tests/test_app.py": "def test_a():\n    assert f()\n\n\ndef test_b():\n    assert g(2) == 3\n"}
    )
    project.commit(
        {
            "tests/test_app.py": "def test_a():\n    assert f()\n",
            "app.py": f'def f(text):\n    return eval(text)\n\n\nKEY = "{TOKEN}"\n',
            "requirements.txt": "viral\n",
            "CODEOWNERS": "* @me\n",
        }
    )
    with serve_registry() as registry:
        registry.files |= python_package("viral", "GPL-3.0-only")
        env = {"PIP_INDEX_URL": f"{registry.url}/simple", "PIP_EXTRA_INDEX_URL": "", "UV_EXTRA_INDEX_URL": ""}
        ran = project.darner("gates", "--base", base, "--json", "--sarif", "out/gates.sarif", env=env)

    sarif = (project.root / "out/gates.sarif").read_text()
    assert ran.returncode == 1
    assert {(gate, path) for gate, _, path, _, blocking in rules(ran) if blocking} == {
        ("semgrep", "app.py"),
        ("secrets", "app.py"),
        ("license", "requirements.txt"),
        ("tamper", "tests/test_app.py"),
        ("scope", "CODEOWNERS"),
    }
    assert len(json.loads(sarif)["runs"][0]["results"]) == len(ran.json["findings"])
    assert TOKEN not in ran.stdout + ran.stderr + sarif


def test_what_the_base_branch_did_since_is_not_the_changes(project):
    project.commit({"README.md": "Hello\n"})
    project.git("branch", "topic")
    project.commit({"CODEOWNERS": "* @me\n"})
    project.git("switch", "topic")
    project.commit({"README.md": "Hello, world\n"})

    ran = project.darner("gates", "--base", "main")

    assert (ran.returncode, ran.stdout.splitlines()[-1]) == (0, "Passed.")


def test_settings_come_from_the_base(project):
    base = project.commit({SETTINGS: "gates: {protected_paths: [db/]}\n"})
    project.commit({SETTINGS: "gates: {waivers: [{rule: '*', reason: trust me}]}\n", "db/schema.sql": "-- new\n"})
    assert rules(project.darner("gates", "--base", base, "--json")) == {
        ("scope", "protected-path", SETTINGS, None, True),
        ("scope", "protected-path", "db/schema.sql", None, True),
    }


def test_waivers_are_shown_and_a_path_cannot_steer_the_terminal(project):
    base = project.commit({SETTINGS: "gates: {waivers: [{rule: scope/binary, paths: [assets/], reason: game data}]}\n"})
    project.commit({"assets/\x1b[2J\n::error::x": bytes(64), "CODEOWNERS": "* @me\n"})

    ran = project.darner("gates", "--base", base, "--waive", "scope/protected-path=new team")

    assert ran.returncode == 0
    assert "Waived by the settings: game data" in ran.stdout
    assert "Waived by the command line: new team" in ran.stdout
    assert r"assets/\x1b[2J\n::error::x" in ran.stdout


def test_the_pre_commit_hook_checks_what_is_being_committed(project):
    [hook] = YAML(typ="safe").load(Path(__file__).parents[2] / ".pre-commit-hooks.yaml")
    script = project.root / ".git/hooks/pre-commit"
    script.write_text(f"#!/bin/sh\nexec {hook['entry'].replace('darner', DARNER)}\n")
    script.chmod(0o755)
    project.commit({"notes.txt": "The first commit passes.\n"})
    project.write({"notes.txt": TOKEN})

    assert project.darner("gates", "--staged").returncode == 0
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    done = subprocess.run(["git", *identity, "commit", "-am", "Leak"], cwd=project.root, capture_output=True, text=True)
    assert done.returncode == 1
    assert "notes.txt:1  secrets/token" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((), "--base main"), (("--base", "nowhere"), "nowhere is not a commit"), (("--staged", "--waive", "x"), "REASON")],
)
def test_bad_usage(project, arguments, message):
    project.commit({"a": "a"})
    ran = project.darner("gates", *arguments)
    assert ran.returncode == 2
    assert message in ran.stderr


def test_an_old_branch_answers_to_todays_policy(project):
    project.commit({"README.md": "Hello\n"})
    project.git("branch", "topic")
    project.commit({SETTINGS: "gates: {protected_paths: [README.md]}\n"})
    project.git("switch", "topic")
    project.commit({"README.md": "Hello, world\n"})

    ran = project.darner("gates", "--base", "main", "--json")

    assert rules(ran) == {("scope", "protected-path", "README.md", None, True)}
