"""Each cause is made for real, and the setting that its message names is then shown to fix it."""

import venv

import pytest

from agent.errors import BadSettings
from agent.project.causes import missing_names
from tests.support.proving import open_prover

TEST = "import unittest\n{}\nclass T(unittest.TestCase):\n    def test_it(self): pass\n"
COMMAND = "python3 -m unittest"


def why(project, base, command=COMMAND, **settings):
    with open_prover(project, base, test_command=command, **settings) as prover, pytest.raises(BadSettings) as error:
        prover.preflight(base, seconds=900)
    return str(error.value).splitlines()[0]


def starts(project, base, command=COMMAND, **settings):
    with open_prover(project, base, test_command=command, **settings) as prover:
        return prover.preflight(base, seconds=900).files == {"test_it.py"}


def test_only_a_missing_dependency_is_to_be_installed(project):
    base = project.commit({"test_it.py": TEST.format("import left_pad")})
    assert "`left_pad` is not installed. Install the project's dependencies" in why(project, base)


def test_an_untracked_file(project, monkeypatch):
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    base = project.commit({"test_it.py": TEST.format("import stubs")})
    project.write({"stubs.py": ""})
    said = why(project, base)
    assert "They need stubs.py, which the sandbox hides" in said
    assert "Install" not in said
    assert starts(project, base, sandbox_mounts=["stubs.py"])


def test_a_file_outside_the_repository(project, tmp_path):
    (script := tmp_path / "outside/env.sh").parent.mkdir()
    script.touch()
    base, command = project.commit({"test_it.py": TEST.format("")}), f". {script} && {COMMAND}"
    assert f"{script} exists on this machine, but not in the sandbox" in why(project, base, command)
    assert starts(project, base, command, sandbox_mounts=[str(script)])


def test_an_environment_that_the_command_does_not_use(project):
    base = project.commit({"test_it.py": TEST.format("import only_there"), ".gitignore": "envs/\n"})
    venv.create(project.root / "envs/test", symlinks=True)
    (next(project.root.glob("envs/test/lib/*/site-packages")) / "only_there.py").touch()
    assert "is installed in envs/test/bin, which the command does not use" in why(project, base)
    assert starts(project, base, sandbox_path=["envs/test/bin"])


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("no-such-runner", "The program `no-such-runner` is not installed"),
        ("python3 dist/run.py", "dist/run.py` is missing. If a build makes it, set `build_command`"),
        ("echo 'go: module lookup disabled by GOPROXY=off'; false", "tries to download something"),
        ("true {junit}", "cannot read this runner's results"),
        ("python3 -c 'import own'", "the project's own package"),
        (f"false && {COMMAND}", "A command that comes before the test runner fails"),
        ("false", "`darner sandbox -- COMMAND`"),
    ],
)
def test_other_causes(project, command, advice):
    base = project.commit({"test_it.py": TEST.format(""), "src/own/__init__.py": ""})
    assert advice in why(project, base, command)


@pytest.mark.parametrize(
    ("output", "kind", "name"),
    [
        ("sh: 1: mocha: not found", "program", "mocha"),
        ("make: gotestsum: No such file or directory", "program", "gotestsum"),
        ("/usr/bin/env: 'node': No such file or directory", "program", "node"),
        ("error: no such command: `nextest`", "program", "nextest"),
        ("bash: line 1: ./run.sh: No such file or directory", "path", "./run.sh"),
        ("Error: Cannot find module '../lib/a.js'", "path", "../lib/a.js"),
        ("Error [ERR_MODULE_NOT_FOUND]: Cannot find package '@a/b' imported from x", "module", "@a/b"),
        ("in `require': cannot load such file -- rack/test (LoadError)", "module", "rack/test"),
        ("/usr/bin/python3: No module named pytest", "module", "pytest"),
        ("ENOENT: no such file or directory, open '/x/.env'", "path", "/x/.env"),
    ],
)
def test_what_the_output_says_is_missing(output, kind, name):
    assert missing_names(f"WARNING: No module named 'optional'\n{output}\n")[0] == (kind, name)
