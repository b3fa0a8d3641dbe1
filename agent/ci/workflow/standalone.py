"""Rewrites one leg of a job so that it stands alone: no matrix, no caller, no defaults, the checkout at the top."""

import posixpath
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from agent.ci.workflow.expressions import Partial, as_text, render
from agent.ci.workflow.job_legs import JobLeg
from agent.ci.workflow.literal import with_literals, written_in
from agent.ci.workflow.read import WorkflowStep, read_composite_action, read_step
from agent.errors import BadInput

Read = Callable[[str], bytes | None]

CHECKOUT = "actions/checkout"
WORKSPACE = r"(?:\$\{\{\s*github\.workspace\s*\}\}|\$GITHUB_WORKSPACE\b|\$\{GITHUB_WORKSPACE\})"
"""A pattern for the ways in which a step names the checkout's folder."""

_ACTION_FOLDER = re.compile(r"\$\{\{\s*github\.action_path\s*\}\}|\$GITHUB_ACTION_PATH\b|\$\{GITHUB_ACTION_PATH\}")
_BESIDE = re.compile(r"\$\{\{\s*runner\.workspace\s*\}\}(?=/_?build\b)")
_DEEPEST_ACTION = 3
# Actions that repeat a command, give it a display or annotate its output: what starts it, and the inputs that follow.
_STARTS_A_COMMAND: dict[str, tuple[str, tuple[str, ...]]] = {
    "actions-rs/cargo": ("cargo", ("command", "args")),
    "borales/actions-yarn": ("yarn", ("cmd",)),
    "coactions/setup-xvfb": ("", ("run",)),
    "gabrielbb/xvfb-action": ("", ("run",)),
    "liskin/gh-problem-matcher-wrap": ("", ("run",)),
    "nick-fields/retry": ("", ("command",)),
    "nick-invision/retry": ("", ("command",)),
    "paambaati/codeclimate-action": ("", ("coverageCommand",)),
    "wandalen/wretry.action": ("", ("command",)),
}


@dataclass(frozen=True)
class StandaloneStep:
    step: WorkflowStep
    """Its `raw` can be copied into another job."""
    inner: tuple["StandaloneStep", ...] = ()
    """The steps of the repository's own composite action, if it uses one."""


@dataclass(frozen=True)
class StandaloneJob:
    keys: Mapping[str, Any]
    """Its `runs-on`, `container`, `services` and `env`, where it has them."""
    steps: tuple[StandaloneStep, ...]
    """Those that run on a push."""


def standalone(leg: JobLeg, read: Read) -> StandaloneJob:
    """Write the leg's values into its job, and read the local actions that it uses."""
    keys = {key: leg.job.raw.get(key) for key in ("runs-on", "container", "services")} | {"env": dict(leg.job.env)}
    keys = written_in(keys, leg.literals)
    steps = list(map(_with_build_inside, _written_steps(leg)))
    own = [step for step in steps if is_own_checkout(step)]
    if own and (path := as_text(read_step(own[0], {}).inputs.get("path"))):
        move = _Move(path, keys["env"])
        steps = [move.rewritten(step) for step in steps]
        keys["env"] = move.rewritten({name: value for name, value in keys["env"].items() if name not in move.above})
    opened = tuple(_opened(step, leg, read, _DEEPEST_ACTION) for step in steps)
    return StandaloneJob({key: value for key, value in keys.items() if value}, opened)


def is_own_checkout(step: Mapping[str, Any]) -> bool:
    """Tell whether a step checks out the workflow's own repository."""
    parsed = read_step(dict(step), {})
    repository = parsed.inputs.get("repository", "github.repository")
    return (parsed.uses or "").startswith(f"{CHECKOUT}@") and bool(re.search(r"\bgithub\.", repository))


def _with_build_inside(step: dict[str, Any]) -> dict[str, Any]:
    """Move a build folder that lies beside the checkout into it, since each copy needs its own."""
    texts = {key: step[key] for key in ("run", "working-directory") if isinstance(step.get(key), str)}
    return step | {key: _BESIDE.sub("${{ github.workspace }}", text) for key, text in texts.items()}


def _written_steps(leg: JobLeg) -> list[dict[str, Any]]:
    steps = []
    for step in leg.job.steps:
        terms = leg.open_terms(step)
        if terms is None:
            continue
        raw = {key: value for key, value in step.raw.items() if key != "if"}
        if script := _script_of_action(step):
            raw = {key: value for key, value in raw.items() if key not in ("uses", "with")} | {"run": script}
            raw |= {key: step.inputs[key] for key in ("working-directory",) if key in step.inputs}
        elif step.run is not None:
            inherited = {"working-directory": step.folder, "shell": step.shell}
            raw |= {key: value for key, value in inherited.items() if value not in (None, ".")}
        condition = {"if": "${{ " + with_literals(" && ".join(terms), leg.literals) + " }}"} if terms else {}
        steps.append(condition | written_in(raw, leg.literals))
    return steps


def _script_of_action(step: WorkflowStep) -> str:
    """Return the command that an action only starts, or nothing for any other step."""
    program, names = _STARTS_A_COMMAND.get((step.uses or "").partition("@")[0].lower(), ("", ()))
    given = [step.inputs[name] for name in names if name in step.inputs]
    return " ".join([program, *given]).strip() if given else ""


def _opened(raw: dict[str, Any], leg: JobLeg, read: Read, depth: int) -> StandaloneStep:
    step = read_step(raw, {})
    if not depth or not (step.uses or "").startswith(("./", "$/")):
        return StandaloneStep(step)
    folder = posixpath.normpath((step.uses or "")[2:])
    for name in ("action.yml", "action.yaml"):
        path = posixpath.normpath(f"{folder}/{name}")
        if data := read(path):
            with suppress(BadInput):
                steps, defaults = read_composite_action(data, path)
                inputs = Partial({key: as_text(value) for key, value in {**defaults, **step.inputs}.items()})
                action = replace(leg, inputs=inputs, job=replace(leg.job, steps=steps))
                inner = [_in_place_of(step, each, folder) for each in _written_steps(action)]
                return StandaloneStep(step, tuple(_opened(each, leg, read, depth - 1) for each in inner))
    return StandaloneStep(step)


def _in_place_of(outer: WorkflowStep, inner: dict[str, Any], folder: str) -> dict[str, Any]:
    """Give an action's step what it had from the step that used the action."""
    step = dict(inner)
    if "run" in step:
        step["run"] = _ACTION_FOLDER.sub(lambda _: "${{ github.workspace }}/" + folder, as_text(step["run"]))
    if outer.env:
        step["env"] = {**outer.env, **read_step(inner, {}).env}
    if outer.condition:
        step.setdefault("if", outer.condition)
    return step


class _Move:
    """Rewrites the paths of a job whose checkout moves from `path` to the top of the workspace."""

    def __init__(self, path: str, env: Mapping[str, Any]) -> None:
        self.above = [name for name, value in env.items() if re.fullmatch(f"{WORKSPACE}/?", as_text(value))]
        """The variables that named the folder above the repository, which is no longer there."""
        used = [name for name in env if name in self.above or f"env.{name}" in path]
        self._env = {"env": Partial({name: env[name] for name in used})}
        self._path = posixpath.normpath(re.sub(f"^{WORKSPACE}/?", "", render(path, self._env).text))
        if self._path == ".":
            self.above = []

    def rewritten(self, value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: self.rewritten(item, name) for name, item in value.items()}
        if not isinstance(value, str) or self._path == "." or key == "name":
            return value
        text, path = render(value, self._env).text, re.escape(self._path)
        if re.search("directory|path", key) and text.strip("./") == self._path:
            return "."
        text = re.sub(rf"({WORKSPACE})/{path}(?![\w.-])", r"\1", text)
        text = re.sub(rf"(?<![\w./@-])(?:\./)?{path}/", "./", text)
        return re.sub(rf"(?<![\w./-])(?:\./|(?<=cd )|(?<=-C )|(?<=-e )){path}(?![\w./-])", ".", text)
