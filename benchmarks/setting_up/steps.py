"""Plays a job's steps: `run:` steps for real, local actions by their steps, and setup actions by `actions`."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from ruamel.yaml import YAML

from agent.ci.workflow.expressions import Unresolved, as_text, evaluate, render
from benchmarks.setting_up.actions import ACTIONS
from benchmarks.setting_up.machine import NotAvailable
from benchmarks.setting_up.runner import PlayedRunner, StepFailed

Yaml = Mapping[str, Any]
# What a step prints when this machine, unlike a hosted runner, cannot reach a download.
_UNREACHABLE = re.compile(
    r"Could not resolve host|GOPROXY=off|dns error|ENOTFOUND|EAI_AGAIN|Name or service not known|getaddrinfo"
    r"|failure in name resolution|Unable to download data from|Could not fetch specs|Could not reach host",
    re.I,
)


def play_until_darner(runner: PlayedRunner, workflow: Yaml, job_name: str = "darner") -> None:
    """Plays the steps before Darner's own. Raises StepFailed. What the machine cannot do goes to `runner.notes`."""
    job = workflow["jobs"][job_name]
    player = StepPlayer(runner, defaults=job.get("defaults", {}).get("run", {}))
    runner.exported |= player.texts({**workflow.get("env", {}), **job.get("env", {})})
    runner.notes += [f"no {key}" for key in ("container", "services") if key in job]
    own = next(index for index, step in enumerate(job["steps"]) if "/darner@" in step.get("uses", ""))
    player.play(job["steps"][:own])


class StepPlayer:
    def __init__(
        self, runner: PlayedRunner, defaults: Yaml | None = None, inputs: Yaml | None = None, action_path: str = ""
    ) -> None:
        """`defaults` is the job's `defaults.run`. The last two are for the steps of a composite action."""
        self._runner, self._action_path = runner, action_path
        self._defaults, self._inputs = defaults or {}, inputs or {}
        self._results: dict[str, Yaml] = {}

    def play(self, steps: Iterable[Yaml]) -> None:
        for step in steps:
            name = str(step.get("uses") or step.get("run")).strip().splitlines()[0]
            if not self._is_wanted(step):
                continue
            try:
                self._results[step.get("id", "")] = {"outputs": self._play(step), "outcome": "success"}
            except NotAvailable as error:
                self._runner.notes.append(f"`{name}` was not played: {error}")
            except StepFailed as error:
                if _UNREACHABLE.search(str(error)):
                    self._runner.notes.append(f"`{name}` could not download")
                elif not step.get("continue-on-error"):
                    raise StepFailed(f"`{name}`: {error}") from None

    def texts(self, values: Yaml) -> dict[str, str]:
        return {name: self._text(value) for name, value in values.items()}

    def _play(self, step: Yaml) -> Mapping[str, str]:
        if "run" in step:
            how = {**self._defaults, **step}
            folder = self._runner.workspace / self._text(how.get("working-directory", "."))
            env = self.texts(step.get("env", {})) | {"GITHUB_ACTION_PATH": self._action_path}
            return self._runner.run_script(self._text(step["run"]), how.get("shell"), folder, env)
        action, inputs = step["uses"].partition("@")[0], self.texts(step.get("with") or {})
        if action.startswith(("./", "$/")):
            self._play_local(action, inputs)
        elif action.lower() in ACTIONS:
            ACTIONS[action.lower()](self._runner, {name: value for name, value in inputs.items() if value})
        else:
            raise NotAvailable("the benchmark does not know it")
        return {}

    def _play_local(self, action: str, inputs: Yaml) -> None:
        """`$/` names the workflow's own repository, which need not be checked out."""
        folder = (self._runner.origin if action.startswith("$") else self._runner.workspace) / action[2:]
        if not (file := next(folder.glob("action.y*ml"), None)):
            raise StepFailed("There is no action.yml. Is the repository checked out?")
        manifest = YAML(typ="safe").load(file)
        if manifest["runs"]["using"] != "composite":
            raise NotAvailable("it is not a composite action")
        usual = self.texts({name: spec.get("default") for name, spec in (manifest.get("inputs") or {}).items()})
        StepPlayer(self._runner, inputs={**usual, **inputs}, action_path=str(folder)).play(manifest["runs"]["steps"])

    def _is_wanted(self, step: Yaml) -> bool:
        condition = as_text(step.get("if", True)).strip().removeprefix("${{").removesuffix("}}")
        for call, value in (("always", "true"), ("success", "true"), ("failure", "false"), ("cancelled", "false")):
            condition = condition.replace(f"{call}()", value)
        try:
            return bool(evaluate(condition, self._contexts()))
        except Unresolved:
            self._runner.notes.append(f"`if: {condition}` was taken as true")
            return True

    def _text(self, value: object) -> str:
        """An expression that cannot be worked out, such as `hashFiles`, becomes empty."""
        text, unresolved = render(as_text(value), self._contexts())
        for expression in unresolved:
            text = text.replace(expression, "")
        return text

    def _contexts(self) -> Yaml:
        runner = self._runner
        return {
            "github": {
                "workspace": str(runner.workspace),
                "event_name": "issues",
                "repository": f"owner/{runner.workspace.name}",
                "action_path": self._action_path,
            },
            "runner": {"os": "Linux", "arch": "X64", "temp": str(runner.temp), "tool_cache": str(runner.tool_cache)},
            "env": runner.exported,
            "steps": self._results,
            "inputs": self._inputs,
            **{name: {} for name in ("matrix", "needs", "secrets", "vars")},
        }
