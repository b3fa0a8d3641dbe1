"""Takes Darner through a maintainer's first try, and judges each stage against the native run."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ruamel.yaml import YAML

from benchmarks.process import whole_cpu
from benchmarks.setting_up.native import GIT, Reference, undo
from benchmarks.setting_up.runner import PlayedRunner, StepFailed
from benchmarks.setting_up.steps import play_until_darner

Result = Literal["pass", "loud failure", "silent failure", "not run"]
# Another Python or Node than the native run's skips a few other tests.
SHARE_NEEDED = 0.95


@dataclass
class Score:
    result: Result = "pass"
    stage: str = ""
    reason: str = ""
    passed: int | None = None
    """What `doctor` counted."""
    warnings: list[str] = field(default_factory=list)
    """What `init` said that it could not work out."""
    cpu: float = 0.0
    """Seconds of the proof, CI's checks included."""


class StageFailed(Exception):
    def __init__(self, reason: str, *, silent: bool = False) -> None:
        """A failure is silent if Darner reported that all was well."""
        super().__init__(reason)
        self.silent = silent


class FirstTry:
    def __init__(self, runner: PlayedRunner, darner: str, repository: Path, reference: Reference) -> None:
        self._runner, self._darner, self._repository, self._reference = runner, darner, repository, reference
        self._score = Score()

    def score(self) -> Score:
        for name, stage in self._stages().items():
            try:
                stage()
            except StageFailed as failure:
                self._score.result = "silent failure" if failure.silent else "loud failure"
                self._score.stage, self._score.reason = name, str(failure)
                break
        return self._score

    def _stages(self) -> dict[str, Callable[[], None]]:
        return {"init": self._init, "steps": self._steps, "doctor": self._doctor, "prove": self._prove}

    def _init(self) -> None:
        """Leaves the origin with the base and what `init` wrote on `main`, and the fix on a branch."""
        runner, reference, origin = self._runner, self._reference, self._runner.origin
        runner.run([*GIT, "clone", "--quiet", self._repository, origin])
        self._git("checkout", "--quiet", "-B", "main", reference.tip)
        undo(runner, reference.fix, reference.paths, origin)
        self._git("commit", "--quiet", "--message", "The base")
        self._score.warnings = self._ask(origin, "init", "--no-team", "--action", "owner/darner@main")["unknowns"]
        self._git("add", "--force", ".github")
        self._git("commit", "--quiet", "--message", "Add Darner")
        self._git("checkout", "--quiet", "-B", "the-fix")
        self._git("restore", "--staged", "--worktree", "--source", reference.tip, "--", *reference.paths)
        self._git("commit", "--quiet", "--message", reference.subject)
        self._git("checkout", "--quiet", "main")

    def _steps(self) -> None:
        workflow = YAML(typ="safe").load(self._runner.origin / ".github/workflows/darner.yml")
        try:
            play_until_darner(self._runner, workflow)
        except StepFailed as error:
            raise StageFailed(str(error), silent=not self._score.warnings) from None

    def _doctor(self) -> None:
        checks = [each for each in self._ask(self._checkout(), "doctor")["checks"] if each["name"] != "key"]
        tests = next(check for check in checks if check["name"] == "tests")
        self._score.passed, failed = (_count(word, tests["message"]) for word in ("passed", "failed"))
        judge_doctor(checks, self._score.passed, failed, self._reference)

    def _prove(self) -> None:
        checkout = self._checkout()
        self._runner.run([*GIT, "fetch", "--quiet", "--no-tags", "origin", "the-fix"], checkout)
        self._runner.run([*GIT, "checkout", "--quiet", "-b", "the-fix", "FETCH_HEAD"], checkout)
        with whole_cpu() as cpu:
            proof = self._ask(checkout, "prove", "--base", "main")
            self._score.cpu = cpu()
        if not proof["proven"]:
            raise StageFailed(" ".join(proof["reasons"]))
        if not proof["fail_to_pass"]:
            raise StageFailed("It is proven, but no test went from red to green.", silent=True)

    def _checkout(self) -> Path:
        """A workflow may check out into a subfolder."""
        found = sorted(self._runner.workspace.glob("**/.github/workflows/darner.yml"), key=lambda path: len(path.parts))
        if not found:
            raise StageFailed("The workflow does not check the repository out.", silent=not self._score.warnings)
        return found[0].parents[2]

    def _git(self, *arguments: str) -> None:
        self._runner.run([*GIT, *arguments], self._runner.origin)

    def _ask(self, folder: Path, command: str, *arguments: str) -> dict[str, Any]:
        answer = self._runner.home / f"{command}.json"
        line = ["sh", "-c", 'exec "$@" >"$0"', str(answer), self._darner, command, "--json", *arguments]
        code, output = self._runner.attempt(line, folder)
        try:
            document: dict[str, Any] = json.loads(answer.read_text())
        except ValueError:
            raise StageFailed(f"exit code {code}: {output[-1500:]}") from None
        if "error" in document:
            raise StageFailed(str(document["error"]))
        return document


def judge_doctor(checks: list[dict[str, str]], passed: int, failed: int, native: Reference) -> None:
    """Raises StageFailed unless Darner ran what the native run did, and found nothing else wrong."""
    if broken := [check["message"] for check in checks if check["status"] == "failed"]:
        raise StageFailed(" ".join(broken))
    tests = next(check for check in checks if check["name"] == "tests")
    if passed < native.passed * SHARE_NEEDED or failed > native.failed:
        reason = f"Natively {native.passed} pass and {native.failed} fail. Darner: {tests['message']}"
        raise StageFailed(reason, silent=tests["status"] == "ok")


def _count(word: str, message: str) -> int:
    found = re.search(rf"(\d[\d,]*) {word}", message)
    return int(found[1].replace(",", "")) if found else 0
