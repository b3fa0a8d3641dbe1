"""The real pip and npm, against a registry on loopback."""

import json
import os
import sys
import venv
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from agent.config.load import load_settings
from agent.install.installer import FetchSandbox, NotSupplied
from agent.journal.log import Journal
from agent.pipeline import dependencies as supplying
from agent.pipeline.dependencies import PackageSupplier
from agent.workspace.repository import open_repository
from agent.workspace.workspace import open_workspace
from tests.support.engine import start_engine
from tests.support.messages import call, calls
from tests.support.packages import npm_package, source_release, wheel
from tests.support.scripts import FINISH, GIVE_UP, Dial, edit
from tests.support.solving import solve_in
from tests.support.toolchains import require
from tests.support.workspaces import install_dependencies, output

NETWORK = ["read", "write", "execute", "network"]


@pytest.fixture
def supplies(project, registry, tmp_path):
    """A supplier for the project as it is committed. `declare` makes a tree with other manifests."""
    with ExitStack() as stack:

        def start(environ=None, **overrides):
            mirrors = {"PIP_INDEX_URL": f"{registry.url}/simple", "npm_config_registry": f"{registry.url}/npm"}
            others = {
                "PIP_EXTRA_INDEX_URL": "",
                "UV_EXTRA_INDEX_URL": "",
                "NPM_CONFIG_USERCONFIG": str(tmp_path / "no"),
            }
            variables = os.environ | mirrors | others | (environ or {})
            settings, commit = load_settings(None, overrides), project.commit()
            repo = stack.enter_context(open_repository(project.root))
            workspace = stack.enter_context(open_workspace(repo, settings, environ=variables))
            services = SimpleNamespace(
                workspace=workspace,
                settings=settings,
                start=commit,
                suites=(),
                journal=Journal(),
                seconds_left=lambda: 600,
            )
            return SimpleNamespace(
                supply=PackageSupplier(services, commit, variables).supply,
                resources=stack,
                copy=stack.enter_context(workspace.copy(commit)),
                declare=lambda path, text: repo.with_files(commit, {path: text.encode()}),
            )

        yield start


@pytest.mark.parametrize(
    ("path", "text", "why"),
    [
        ("requirements.txt", "other", "No manifest declares fancy"),
        ("package.json", "{", "No manifest declares fancy"),
        ("requirements.txt", "fancy @ https://example.invalid/fancy.whl", "an address of its own"),
        ("package.json", '{"dependencies": {"fancy": "owner/fancy"}}', "an address of its own"),
        ("Cargo.toml", '[dependencies]\nfancy = "1"', "Python and npm"),
    ],
)
def test_only_what_a_manifest_takes_from_the_mirror_is_asked_for(supplies, registry, path, text, why):
    run = supplies()
    with pytest.raises(NotSupplied, match=why):
        run.supply("fancy", [], run.declare(path, text))
    assert registry.asked == []


def test_a_run_asks_for_few_packages(supplies, registry, monkeypatch):
    monkeypatch.setattr(supplying, "MAX_FETCHES", 0)
    run = supplies()
    with pytest.raises(NotSupplied, match="may ask the mirror for 0"):
        run.supply("fancy", [], run.declare("requirements.txt", "fancy"))
    assert registry.asked == []


@pytest.mark.slow
def test_a_wheel_reaches_an_environment_without_pip_while_it_is_declared(supplies, project, registry, monkeypatch):
    venv.create(project.root / ".venv", symlinks=True)
    project.write({".gitignore": ".venv/\n"})
    registry.files = wheel("fancy", "import helper", requires=['helper; extra == "more"']) | wheel(
        "helper", "print(42)"
    )
    seen, run_step = [], FetchSandbox.run

    def watched(step, *args):
        seen.append(step.copy.run("env").output)
        return run_step(step, *args)

    monkeypatch.setattr(FetchSandbox, "run", watched)
    mirror = registry.url.replace("//", "//ci:canary@") + "/simple"
    run = supplies({"PIP_INDEX_URL": mirror, "A": "canary"}, sandbox_pass_env=["A"], sandbox_env={"B": "canary"})
    tree = run.declare("requirements.txt", "Fancy[more]>=1\n")

    assert "fancy 1.0 (MIT), helper 1.0 (MIT)" in run.supply("fancy", ["more"], tree)
    assert ("DARNER_SANDBOX" in seen[-1], "canary" in "".join(seen), None in registry.logins) == (True, False, False)
    assert run.copy.run(".venv/bin/python -c 'import fancy'").exit_code
    run.copy.restore(tree)
    assert output(run.copy, ".venv/bin/python -c 'import fancy'") == "42"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "why"),
    [
        (
            wheel("fancy", requires=["viral"]) | wheel("viral", license_="AGPL-3.0-only"),
            "viral 1.0 is licensed under AGPL",
        ),
        (source_release("fancy", "print('setup.py ran')"), "No matching distribution"),
    ],
    ids=["a licence further down", "source only"],
)
def test_a_python_package_is_refused(supplies, registry, files, why):
    registry.files = files
    run = supplies()
    tree = run.declare("requirements.txt", "fancy\n")
    with pytest.raises(NotSupplied, match=why):
        run.supply("fancy", [], tree)
    assert not any(path.endswith(".tar.gz") for path in registry.asked)
    run.copy.restore(tree)
    assert run.copy.run(f"{sys.executable} -c 'import fancy'").exit_code


@pytest.mark.slow
def test_an_npm_package_finds_its_peers_and_runs_no_script(supplies, project, registry):
    require("node", "npm")
    install_dependencies(project)
    project.write({"package.json": "{}"})
    needs = {"dependencies": {"helper": "^1"}, "peerDependencies": {"peer": "*"}, "scripts": {"postinstall": "exit 1"}}
    registry.files = npm_package(
        registry, "@acme/fancy", "module.exports = require('peer') + require('helper')", **needs
    )
    registry.files |= npm_package(registry, "helper", "module.exports = 2")
    registry.files |= npm_package(registry, "peer", "module.exports = 40")
    registry.files |= npm_package(registry, "viral", license="GPL-3.0-only")
    run = supplies()
    tree = run.declare("package.json", json.dumps({"dependencies": {"@acme/fancy": "^1.0.0"}}))

    assert "helper 1.0.0 (MIT)" in run.supply("@acme/fancy", [], tree)
    with pytest.raises(NotSupplied, match=r"viral 1\.0\.0 is licensed under GPL"):
        run.supply("viral", [], run.declare("package.json", json.dumps({"dependencies": {"viral": "1.0.0"}})))
    use = """node --input-type=module -e 'import n from "@acme/fancy"; console.log(n)'"""
    run.copy.restore(tree)
    assert (output(run.copy, f"{use}; test ! -e node_modules/viral"), run.copy.snapshot()) == ("42", tree)
    run.copy.restore("HEAD")
    assert run.copy.run(use).exit_code


class TestWholeRuns:
    FILES = Dial.FILES | {
        "test_dial.py": Dial.FILES["test_dial.py"].replace('open("dial.dat").read()', "__import__('dial').WORD")
    }
    FILES |= {"dial.py": "WORD = 'abx'\n", "requirements.txt": "# none\n"}
    ADD = calls(edit("requirements.txt", "# none", "fancy"), call("add_package", package="fancy"))
    USE = edit("dial.py", "WORD = 'abx'", "from fancy import WORD")

    @pytest.fixture(autouse=True)
    def _project(self, project, registry, monkeypatch):
        project.commit(self.FILES)
        registry.files = wheel("fancy", "WORD = 'abc'")
        monkeypatch.setenv("PIP_INDEX_URL", f"{registry.url}/simple")
        for name in ("PIP_EXTRA_INDEX_URL", "UV_EXTRA_INDEX_URL"):
            monkeypatch.delenv(name, raising=False)

    @pytest.mark.slow
    def test_the_proof_uses_the_package_even_after_an_interruption(self, project):
        script = Dial.script(coder=[self.ADD, self.USE, FINISH])
        stopped = solve_in(project, Dial.ISSUE, script, permissions=NETWORK, max_turns=3)
        assert (stopped.result.outcome, stopped.notices("package")) == (
            "limit_reached",
            ["Fetched for requirements.txt: fancy 1.0 (MIT)."],
        )
        resumed = solve_in(project, Dial.ISSUE, script, permissions=NETWORK, resume=True)
        assert resumed.result.outcome == "proven", resumed.result.message

    @pytest.mark.slow
    def test_the_tool_is_denied_unless_the_network_tier_is_granted(self, project, registry):
        solved = solve_in(project, Dial.ISSUE, Dial.script(coder=[self.ADD, GIVE_UP]))
        assert "add_package" not in solved.asked("coder")[0].tools
        assert [each.decision for each in solved.events("tool_called") if each.tool == "add_package"] == ["denied"]
        assert registry.asked == []


@pytest.mark.engine
def test_packages_are_fetched_and_shown_in_containers_too(supplies, registry):
    require("node", "npm")
    registry.files = wheel("fancy", "print(42)") | npm_package(registry, "plain", "console.log(43)")
    uses = {
        "fancy": ("requirements.txt", "fancy", "python -c 'import fancy'"),
        "plain": ("package.json", '{"dependencies": {"plain": "1"}}', """node -e 'require("plain")'"""),
    }
    printed = []
    with start_engine() as engine:
        run = supplies(engine.environ, sandbox="container")
        with run.resources:
            for name, (manifest, text, use) in uses.items():
                run.supply(name, [], tree := run.declare(manifest, text))
                run.copy.restore(tree)
                printed.append(output(run.copy, use))
        assert (printed, engine.leftovers()) == (["42", "43"], [])
