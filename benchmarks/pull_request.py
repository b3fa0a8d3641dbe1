"""Takes each repository from a label to a draft pull request, with the real image and the workflow that `init` wrote.

The image is started as a runner starts it, on a Docker engine of the benchmark's own, which needs root. GitHub is a
fake on loopback. No model is asked: the turns replay a real fix from the repository's history, tests first.

It runs the repositories' own install steps and tests on this machine, outside any sandbox: read them first.
"""

import json
import subprocess
import tempfile
from collections.abc import Callable
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, ClassVar

from ruamel.yaml import YAML

from agent.ci.workflow.expressions import as_text, render
from benchmarks.setting_up.__main__ import main
from benchmarks.setting_up.runner import PlayedRunner
from benchmarks.setting_up.stages import SHARE_NEEDED, FirstTry, StageFailed
from gates.paths import is_test_code
from tests.support.engine import Engine, start_engine
from tests.support.github import events
from tests.support.github.server import GitHubServer
from tests.support.hosted import RUNNER_UID, WorkflowJob
from tests.support.messages import KEY, MessagesServer, Turn, call, calls
from tests.support.scripts import RUN_TESTS, by_role, plan

# What a runner's image provides, and this machine's toolchains need to be told.
_MACHINE_VARIABLES = ("CC", "CGO_ENABLED", "GOCACHE", "RUSTUP_HOME", "RUNNER_TOOL_CACHE")


class LabelledIssue(FirstTry):
    engine: ClassVar[Engine]

    def _stages(self) -> dict[str, Callable[[], None]]:
        return {"init": self._init, "steps": self._steps, "action": self._action}

    def _action(self) -> None:
        runner = self._runner
        workflow = YAML(typ="safe").load(runner.origin / ".github/workflows/darner.yml")["jobs"]["darner"]
        with tempfile.TemporaryDirectory() as folder, GitHubServer(Path(folder)) as server:
            hub = server.hub
            hub.git("fetch", "--quiet", "--no-tags", "--depth=2", f"file://{runner.origin}", "main:main")
            _git(self._checkout(), "remote", "set-url", "origin", hub.web)
            event = events.issue_labeled(hub, hub.open_issue(self._reference.subject))
            job = PlayedJob(runner, server, event, workflow["permissions"])
            variables = {name: runner.environ()[name] for name in _MACHINE_VARIABLES} | runner.exported
            with MessagesServer(self._turns()) as model:
                variables["ANTHROPIC_BASE_URL"] = model.url
                step = job.uses_darner(self.engine, variables, **_inputs(workflow, *event))
            (runner.home / "action.log").write_text(step.log)
            if step.exit_code or step.outputs["outcome"] != "proven":
                raise StageFailed(f"{step.outputs['outcome']}: {step.said('error') or step.said('notice')}")
            if [pull["draft"] for pull in hub.pulls.values()] != [True]:
                raise StageFailed("There is no draft pull request.", silent=True)
            (runner.home / "pull-request.md").write_text(next(iter(hub.pulls.values()))["body"])
            pushed = _git(hub.git_dir, "rev-parse", f"{step.outputs['branch']}^{{tree}}")
        if pushed != _git(runner.origin, "rev-parse", "the-fix^{tree}"):
            raise StageFailed("The branch holds something other than the fix.", silent=True)
        self._judge(json.loads(Path(step.outputs["result_folder"], "result.json").read_text())["proof"])

    def _judge(self, proof: dict[str, Any]) -> None:
        self._score.passed = proof["counts"]["passed"]
        if not proof["fail_to_pass"]:
            raise StageFailed("It is proven, but no test went from red to green.", silent=True)
        if proof["scope"] != "full" or self._score.passed < self._reference.passed * SHARE_NEEDED:
            raise StageFailed("The proof did not run the whole suite.", silent=proof["scope"] == "full")

    def _turns(self) -> Callable[..., Turn]:
        paths = self._reference.paths
        tests, source = (
            [_replay(self._runner.origin, path) for path in paths if is_test_code(path) == is_test]
            for is_test in (True, False)
        )
        finish = call("finish", title=self._reference.subject[:120], cause="Replayed.", change="Replayed.")
        coder = [calls(*tests, RUN_TESTS), calls(*source, RUN_TESTS), finish]
        return by_role(planner=[plan("bug", paths)], coder=coder)


class PlayedJob(WorkflowJob):
    """The job whose earlier steps the played runner has run."""

    def __init__(self, runner: PlayedRunner, server: GitHubServer, event: Any, permissions: dict[str, str]) -> None:
        super().__init__(runner.home, server, event, name=runner.workspace.name, permissions=permissions)
        self.add_path(runner.environ()["PATH"])
        self._go_cache = Path(runner.environ()["GOCACHE"])

    def check_out(self, server: GitHubServer) -> None:
        """The workflow's own step has done that."""

    def give_to_runner(self) -> None:
        """A file with several links is also one of the machine's, and keeps its owner."""
        own = ["(", "-type", "d", "-o", "-links", "1", ")"]
        self._go_cache.mkdir(parents=True, exist_ok=True)  # Jobs share it, so it lies outside their folders.
        folders = [self.folder, self._go_cache]
        self.run("find", *folders, *own, "-exec", "chown", "-h", f"{RUNNER_UID}:{RUNNER_UID}", "{}", "+")


def _inputs(job: dict[str, Any], event_name: str, payload: dict[str, Any]) -> dict[str, str]:
    """The `with:` of Darner's step."""
    contexts = {"github": {"event_name": event_name, "event": payload}, "secrets": {"ANTHROPIC_API_KEY": KEY}}
    step = next(step for step in job["steps"] if "/darner@" in step.get("uses", ""))
    return {name: render(as_text(value), contexts)[0] for name, value in step["with"].items()}


def _replay(origin: Path, path: str) -> Turn:
    """The tool call that does to one file what the fix did."""
    old, new = (_git(origin, "show", f"{branch}:{path}", check=False) for branch in ("main", "the-fix"))
    if not old:
        return call("create_file", path=path, content=new)
    if not new:
        return call("delete_file", path=path)
    return call("edit", edits=[{"path": path, **_changed_span(old, new)}])


def _changed_span(old: str, new: str) -> dict[str, str]:
    """The lines from the first change to the last, with enough around them to occur only once."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    changes = [change for change in SequenceMatcher(a=before, b=after).get_opcodes() if change[0] != "equal"]
    start, end = changes[0][1], len(before) - changes[-1][2]
    while True:
        start, end = max(start - 1, 0), max(end - 1, 0)
        text = "".join(before[start : len(before) - end])
        if text.strip() and old.count(text) == 1:
            return {"old": text, "new": "".join(after[start : len(after) - end])}


def _git(folder: Path, *arguments: str | Path, check: bool = True) -> str:
    where = ["--git-dir", folder / ".git" if (folder / ".git").exists() else folder]
    return subprocess.run(["git", *where, *arguments], capture_output=True, text=True, check=check).stdout


if __name__ == "__main__":
    with start_engine() as LabelledIssue.engine:
        main("pull_request", __doc__, LabelledIssue)
