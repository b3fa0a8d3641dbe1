"""A workflow's step as a command for the sandbox."""

import re
import shlex

from agent.ci.workflow.expressions import Partial
from agent.ci.workflow.resolve import ResolvedStep
from agent.domain.proof import Check
from gates.commands.programs import Purpose, classify
from gates.commands.shell import Call, calls, splice

_WORKSPACE = "$GITHUB_WORKSPACE"
SANDBOX_CONTEXTS = {"github": Partial(workspace=_WORKSPACE), "runner": Partial(temp="/tmp")}
"""What the runner's folders are in the sandbox, for `resolve_step`."""

_RUNNER_VARIABLES = {
    "GITHUB_WORKSPACE": '"$(git rev-parse --show-toplevel)"',
    "RUNNER_TEMP": "/tmp",
    **dict.fromkeys(("GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"), "/dev/null"),
}
# Actions that only install a checker and run it: its command, and the inputs that are its arguments.
_ACTIONS = {
    "astral-sh/ruff-action": ("ruff", {"args": "check", "src": "."}),
    "chartboost/ruff-action": ("ruff", {"args": "check", "src": "."}),
    "psf/black": ("black", {"options": "--check --diff", "src": "."}),
    "isort/isort-action": ("isort", {"configuration": "--check-only --diff", "sort-paths": "."}),
    "pre-commit/action": ("pre-commit run", {"extra_args": "--all-files"}),
    "golangci/golangci-lint-action": ("golangci-lint run", {"args": ""}),
}


class NotRunnable(Exception):
    """Says why a step cannot be repeated in the sandbox."""


def as_check(step: ResolvedStep) -> Check:
    """Commands that install are left out: the job's set-up has done that, and the sandbox has no network."""
    script = (step.run or _command_of_action(step)).strip()
    if step.unresolved or "${{" in script:
        raise NotRunnable(f"Darner cannot resolve {', '.join(step.unresolved) or 'an expression in its inputs'}.")
    folder = step.folder.replace(_WORKSPACE, ".").removeprefix("./")
    if folder.startswith(("/", "..")):
        raise NotRunnable(f"It runs in {folder}, outside the repository.")
    env = {name: value for name, value in step.env.items() if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)}
    late = {name: env.pop(name) for name, value in list(env.items()) if _WORKSPACE in value}
    exports = {name: f'"{_WORKSPACE}"'.join(map(shlex.quote, text.split(_WORKSPACE))) for name, text in late.items()}
    mentioned = {name: value for name, value in _RUNNER_VARIABLES.items() if name in f"{script} {exports}"}
    lines = [f"export {name}={value}" for name, value in (mentioned | exports).items()]
    return Check(command="\n".join([*lines, _in_shell(script, step.shell)]), folder=folder, env=env)


def as_line(check: Check) -> str:
    """The check as one shell script that starts at the repository's root."""
    lines = [f"cd {shlex.quote(check.folder)}"] if check.folder != "." else []
    lines += [f"export {name}={shlex.quote(value)}" for name, value in check.env.items()]
    return "\n".join([*lines, check.command])


def _command_of_action(step: ResolvedStep) -> str:
    action = (step.uses or "").partition("@")[0].lower()
    if action not in _ACTIONS:
        raise NotRunnable(f"It is the action {step.uses}, not a command." if step.uses else "It has no command.")
    program, arguments = _ACTIONS[action]
    return " ".join([program, *(step.inputs.get(name, default) for name, default in arguments.items())])


def _in_shell(script: str, shell: str | None) -> str:
    program = (shell or "sh").split()[0].rpartition("/")[2]
    if program.startswith("python"):
        return f"python -c {shlex.quote(script)}"
    if program not in ("bash", "sh"):
        raise NotRunnable(f"It is written for the shell {program}.")
    commands = list(calls(script))
    installs = [call for call in commands if _installs(call)]
    if installs and len(installs) == len(commands):
        raise NotRunnable("It installs packages, and the sandbox has no network.")
    script = splice(script, [(call, "true") for call in installs])
    if len(commands) <= 1:
        return script
    # The runner adds pipefail only where the workflow names bash.
    return f"set -e{'o pipefail' if shell == 'bash' or 'pipefail' in (shell or '') else ''}; {script}"


def _installs(call: Call) -> bool:
    """A task that is only named like an install, such as `make deps-check`, may be the very check that is red."""
    program = classify(call)
    return program.purpose is Purpose.INSTALL and not program.by_name
