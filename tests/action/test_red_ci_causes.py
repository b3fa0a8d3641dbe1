"""Common causes of red CI, through the Action. CI's steps really run; GitHub, the registry and the model are fakes."""

import json
import sys

import pytest

from agent.setup.writing import dump
from tests.support.github.areas.actions import add_job, add_run
from tests.support.messages import MessagesServer
from tests.support.packages import npm_package, wheel
from tests.support.red_ci import RealCi, failures_of, job_log, using
from tests.support.registry import mirror_variables, serve_registry
from tests.support.scripts import FINISH, by_role, edit, plan
from tests.support.toolchains import require

pytestmark = pytest.mark.slow

INSTALL = f"uv venv -q --python {sys.executable} && uv pip install --no-cache -r requirements.txt"
SHOP = {
    "shop.py": "import fancy\n\n\ndef price():\n    return fancy.add(1, 2)\n",
    "test_shop.py": """\
        import unittest

        import shop


        class T(unittest.TestCase):
            def test_price(self):
                self.assertEqual(shop.price(), 3)
        """,
}
OLD = wheel("fancy", "def add(a, b):\n    return a + b\n")
NEW = wheel("fancy", "def total(a, b):\n    return a + b\n", version="2.0")


@pytest.fixture
def registry():
    with serve_registry() as server:
        yield server


@pytest.fixture
def ci(server, project, tmp_path, registry):
    own = {"UV_DEFAULT_INDEX": f"{registry.url}/simple", "npm_config_cache": str(tmp_path / "npm")}
    return RealCi(server, project, tmp_path, mirror_variables(registry, tmp_path) | own)


def fix_is_green(ci):
    ci.branch, ci.number = ci.fixes[-1]["head"]["ref"], None
    return ci.play() is None


def test_a_bump_is_named_and_the_code_is_adapted_on_its_branch_without_undoing_it(ci, registry):
    require("uv")
    registry.publish(OLD, NEW)
    ci.begin([INSTALL, "python -m unittest"], SHOP | {"requirements.txt": "fancy==1.0\n"})
    ci.propose({"requirements.txt": "fancy==2.0\n"}, "bump", author="dependabot[bot]")
    ci.play(by="dependabot[bot]")
    undo, redo = edit("requirements.txt", "2.0", "1.0"), edit("requirements.txt", "1.0", "2.0")
    coder = [undo, FINISH, redo, edit("shop.py", "add", "total"), FINISH]
    with MessagesServer(by_role(planner=[plan("red_test", ["shop.py"])], coder=coder)) as model:
        step = ci.darner(**using(model), allowed_bots="dependabot[bot]")
    (failure,) = failures_of(ci.job)
    assert (failure.kind, list(map(str, failure.packages))) == ("regression", ["fancy 1.0 → 2.0"]), step.log
    assert "-def add(a, b):\n+def total(a, b):" in model.requests[0].first
    assert "The branch wants fancy 2.0" in (ci.job.result_folder / "journal.jsonl").read_text()
    assert ([pull["base"]["ref"] for pull in ci.fixes], ci.fixed("requirements.txt")) == (["bump"], "fancy==2.0")
    assert fix_is_green(ci)


def test_a_new_release_is_found_among_others_and_capped_with_no_key(ci, registry):
    require("uv")
    registry.publish(OLD, wheel("plain"))
    ci.begin([INSTALL, "python -m unittest"], SHOP | {"requirements.txt": "fancy>=1  # sums\nplain\n"})
    registry.publish(NEW, wheel("plain", version="1.1"))
    ci.push({"README": "Words"})
    ci.play()
    step = ci.darner()
    assert "No commit did it: a new release did, fancy 1.0 → 2.0." in step.summary, step.log
    assert ci.fixed("requirements.txt") == "fancy>=1,<2.0  # sums\nplain"
    assert fix_is_green(ci)


def test_a_stale_lock_file_is_renewed_with_no_key(ci, registry):
    require("npm")
    registry.publish(npm_package(registry, "tiny"))
    manifest = {"name": "shop", "version": "1.0.0"}
    lock = manifest | {"lockfileVersion": 3, "packages": {"": manifest}}
    ci.begin(["npm ci --no-audit"], {"package.json": json.dumps(manifest), "package-lock.json": json.dumps(lock)})
    ci.propose({"package.json": json.dumps(manifest | {"dependencies": {"tiny": "^1.0.0"}})})
    ci.play()
    step = ci.darner()
    assert (step.outputs["outcome"], ci.state.reruns) == ("proven", []), step.log
    assert fix_is_green(ci)


def test_stale_generated_files_are_made_again_by_the_jobs_earlier_step(ci):
    ci.begin(["tr a-z A-Z < in.txt > out.txt", "git diff --exit-code"], {"in.txt": "a\n", "out.txt": "A\n"})
    ci.propose({"in.txt": "b\n"})
    ci.play()
    step = ci.darner()
    assert (step.outputs["outcome"], ci.state.reruns) == ("proven", []), step.log
    assert ci.fixed("out.txt") == "B"


def test_a_failure_on_one_leg_names_its_version_and_clears_nobody(ci):
    set_up = {"uses": "actions/setup-python@v7", "with": {"python-version": "${{ matrix.python }}"}}
    matrix = {"matrix": {"python": ["3.8", "3.13"]}}
    job = {"runs-on": "ubuntu-latest", "strategy": matrix, "steps": [set_up, {"name": "Check", "run": "python v.py"}]}
    ci.push({".github/workflows/ci.yml": dump({"on": "pull_request", "jobs": {"test": job}}), "v.py": ""})
    ci.propose({"v.py": "'v1'.removeprefix('v')\n"})
    run = add_run(ci.hub, "topic", event="pull_request")
    error = "AttributeError: 'str' object has no attribute 'removeprefix'"
    add_job(ci.hub, run, "test (3.8)", "Check", job_log("python v.py", error))
    add_job(ci.hub, run, "test (3.13)", None, conclusion="success")
    assert json.loads(ci.after(run).run(mode="route").outputs["versions"]) == {"python": "3.8"}
    summary = ci.after(run).run().summary
    for words in ("it failed with python 3.8", "It passed in test (3.13)", "new code in v.py:1", "neither blame nor"):
        assert words in summary.replace("\\", "")
    assert ci.state.reruns == []


def test_a_fix_leaves_the_later_steps_green_or_is_not_proposed(ci):
    require("ruff")
    half = "def half(n):\n    return n // 2\n"
    ci.begin(["ruff check --no-cache .", "ruff format --no-cache --check .", "! grep -r TODO *.py"], {"calc.py": half})
    ci.propose({"calc.py": f"import os\n\n\n{half}"})
    ci.play()
    ci.darner()
    assert fix_is_green(ci), ci.output

    ci.propose({"calc.py": f"import os\n\n\n# TODO\n{half}"}, "other")
    ci.play()
    step = ci.darner()
    assert (step.outputs["outcome"], len(ci.fixes)) == ("diagnosed", 1)
    assert "The job would stay red" in step.summary
