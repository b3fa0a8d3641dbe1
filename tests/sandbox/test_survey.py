import os
import tomllib
from pathlib import Path

import pytest

from agent.sandbox.environment import path_variables
from agent.sandbox.survey import survey
from agent.sandbox.toolchain import JobFacts


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


def make(root, *programs, files=(), links=None):
    for name in (*programs, *files, *(links or {})):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
    for name in (*programs, *files):
        (root / name).touch(0o755 if name in programs else 0o644)
    for name, target in (links or {}).items():
        (root / name).symlink_to(root / target)


def surveyed(home, *path, **job):
    env = {"PATH": ":".join(str(home / folder) for folder in path)}
    return survey(JobFacts(str(home / "work/repo"), env, os.getuid(), str(home), **job))


def visible(home, *path, **job):
    """The files under the home folder that a sandbox would see."""
    found = surveyed(home, *path, **job)
    shown = [*found.folders, *found.files, *found.caches]
    files = (file for file in home.rglob("*") if file.is_file() and any(map(file.is_relative_to, shown)))
    return {str(file.relative_to(home)) for file in files}


@pytest.mark.parametrize(
    ("path", "programs", "needed", "private"),
    [
        (".", ["tool"], [], [".bashrc", ".ssh/id_rsa", "diary.txt"]),
        ("bin", ["bin/tool"], [], ["bin/.env", "lib/notes", "share/photo"]),
        ("scripts", ["scripts/deploy"], [], ["scripts/hosts.txt"]),
        ("other/bin", ["other/bin/tool"], ["other/lib/tool.rb"], ["other/config/database.yml", "other/.git/config"]),
        (".local/bin", [".local/bin/tool"], [".local/lib/python3/a.py"], [".local/share/keyrings/login"]),
        (
            ".cargo/bin",
            [".cargo/bin/cargo"],
            [".cargo/registry/a", ".rustup/toolchains/b"],
            [".cargo/credentials.toml"],
        ),
        (
            ".pyenv/shims",
            [".pyenv/shims/python"],
            [".pyenv/libexec/pyenv", ".pyenv/versions/3/bin/python"],
            [".pyenv/.git/config"],
        ),
        ("js/node_modules/.bin", ["js/node_modules/.bin/pnpm"], ["js/node_modules/.pnpm/a.js"], ["js/.npmrc", "js/a"]),
        (
            ".composer/vendor/bin",
            [".composer/vendor/bin/a"],
            [".composer/vendor/autoload.php"],
            [".composer/auth.json"],
        ),
        (".nvm/v20/bin", [".nvm/v20/bin/node"], [".nvm/v20/lib/npm.js"], [".nvm/v20/etc/npmrc", ".npmrc"]),
        ("sdk/bin", ["sdk/bin/go"], ["sdk/pkg/tool/x", "sdk/src/fmt", "go/pkg/mod/y"], [".netrc", "go/src/private"]),
        (
            "mvn/bin",
            ["mvn/bin/mvn"],
            ["mvn/boot/a", "mvn/conf/m2.conf", ".m2/repository/b"],
            ["mvn/conf/settings.xml", ".m2/settings.xml"],
        ),
    ],
)
def test_a_folder_on_path_brings_its_tools_and_no_secret(home, path, programs, needed, private):
    make(home, *programs, files=[*needed, *private])
    assert visible(home, path) == {*programs, *needed}


@pytest.mark.parametrize("venv", ["venvs/app", "work/repo/.venv"])
def test_a_virtual_environment_leads_to_its_base_interpreter(home, venv):
    base = ["pythons/3.12.4/bin/python3", "pythons/3.12.4/lib/os.py"]
    make(
        home,
        *base,
        files=[f"{venv}/pyvenv.cfg"],
        links={"pythons/3.12": "pythons/3.12.4", f"{venv}/bin/python": "pythons/3.12/bin/python3"},
    )
    assert set(base) <= visible(home, venvs=[str(home / venv)])
    assert str(home / "pythons/3.12/lib") in surveyed(home, f"{venv}/bin").folders
    assert not any(path.startswith("work/") for path in visible(home, f"{venv}/bin"))


def test_a_copied_interpreter_is_traced_through_pyvenv_cfg(home):
    make(home, "venv/bin/python", "base/bin/python", files=["base/lib/os.py", "venv/lib/site.py"])
    (home / "venv/pyvenv.cfg").write_text(f"home = {home}/base/bin\r\nversion = 3\r\n")
    assert {"base/lib/os.py", "venv/lib/site.py", "venv/pyvenv.cfg"} < visible(home, "venv/bin")


def test_a_link_cannot_bring_in_the_home_folder(home):
    make(home, "tool/bin/run", files=["diary.txt"], links={"tool/lib": ".", "tool/bin/loop": "tool/bin/loop"})
    assert str(home / "tool/lib") not in surveyed(home, "tool/bin").folders


def test_a_variable_comes_in_if_it_holds_only_the_path_of_something_visible(home):
    make(home, "sdk/bin/tool", files=["notes/diary.txt"])
    wanted = {"SDK_ROOT": f"{home}/sdk", "SEARCH": f"/usr/lib:{home}/work/repo/lib"}
    unwanted = {
        "NOTES": f"{home}/notes",
        "PARTLY": f"/usr/lib:{home}/notes",
        "WHOLE_HOME": str(home),
        "LOGIN": "/usr/bin/login --password=secret",
        "CLOUD_LOGIN": f"{home}/work/repo/credentials.json",
        "GIT_DIR": f"{home}/work/repo/.git",
        "INPUT_KEY": "/usr/lib",
    }
    env = surveyed(home, "sdk/bin", path_variables=path_variables(wanted | unwanted)).env
    assert env == wanted | {"HOME": str(home), "PATH": f"{home}/sdk/bin"}


def test_cargos_mirror_is_known_without_its_secrets(home):
    make(home, files=[".cargo/config.toml"])
    Path(home, ".cargo/config.toml").write_text(
        '\ufeff[source.crates-io]\nreplace-with = "ours"\n[registries.ours]\n'
        'index = "sparse+https://me:secret@example.invalid/"\ntoken = "secret"\n'
    )
    assert tomllib.loads(surveyed(home).seeds[".cargo/config.toml"]) == {
        "source": {"crates-io": {"replace-with": "ours"}},
        "registries": {"ours": {"index": "sparse+https://example.invalid/"}},
    }
