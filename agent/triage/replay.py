"""Brings the sandbox as close to a failed job as it can get, and says what still differs."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence

from agent.ci.workflow.script import as_line
from agent.domain.diagnosis import FailedLeg, JobStep
from agent.domain.proof import Check
from agent.triage.executor import ProbeExecutor

# How to ask each tool for its version. uv runs a project with an interpreter of its own choice.
_VERSION_COMMANDS = {
    "python": "python -VV || python3 -VV",
    "uv python": "uv run python -VV",
    "node": "node --version",
    "go": "go version",
    "java": "java -version",
    "ruby": "ruby --version",
    "php": "php --version",
    "rust": "rustc --version",
}
_FLAVOUR = re.compile(r"pypy|graal|jruby|truffle|nightly|beta")
_NUMBERS = re.compile(r"\d+(?:\.\d+)*")
_VERSION_SECONDS = 20
_STEP_SHARE = 0.2

# A candidate is not a commit, so without this `git status` and `git diff HEAD` would report the candidate itself.
COMMIT_THE_TREE = '[ -z "$DARNER_SANDBOX" ] || git commit --quiet --no-verify -m "The tree" >/dev/null 2>&1 || true'
_ASKS_GIT = re.compile(r"\bgit\b.* (?:status|diff-index|diff .*(?:HEAD|--cached|--staged))\b")
_STEP_FILES = re.compile(r"(?m)^export GITHUB_(?:ENV|PATH)=/dev/null\n")
_OPEN_STEP_FILES = 'export GITHUB_ENV="$(mktemp)" GITHUB_PATH="$(mktemp)"'
_READ_STEP_FILES = (
    'while IFS= read -r line; do case "$line" in [A-Za-z_]*=*) export "$line" || true;; esac; done <"$GITHUB_ENV"\n'
    'while IFS= read -r line; do PATH="$line:$PATH"; done <"$GITHUB_PATH"'
)


def script_of(steps: Sequence[JobStep]) -> str:
    """Join steps that prepare another into one script. It is silent unless one fails, and then does not start."""
    lines = [_STEP_FILES.sub("", as_line(step.check)) for step in steps]
    hands_on = any(re.search(r"GITHUB_(?:ENV|PATH)", line) for line in lines)
    script = ['said="$(mktemp)"', *([_OPEN_STEP_FILES] if hands_on else [])] if steps else []
    for step, line in zip(steps, lines, strict=True):
        # Not with `||`, which would switch `set -e` off inside.
        failure = shlex.quote(f"An earlier step of the job fails here: {step.name}")
        script += [f'(\n{line}\n) >"$said" 2>&1', f'[ $? = 0 ] || {{ cat "$said"; echo {failure}; exit 127; }}']
        script += [_READ_STEP_FILES] if hands_on else []
    return "\n".join(script)


def after_steps(steps: Sequence[JobStep], check: Check, expanded: str = "") -> Check:
    """Make one check that runs these steps first. `expanded` is what the check's own wrappers run."""
    commit = [COMMIT_THE_TREE] if _ASKS_GIT.search(f"{check.command}\n{expanded}") else []
    if not steps:
        return check.model_copy(update={"command": "\n".join([*commit, check.command])})
    return Check(command="\n".join([*commit, script_of(steps), as_line(check)]))


def working_steps(lab: ProbeExecutor, tree: str, steps: Sequence[JobStep]) -> list[JobStep]:
    """Run the steps in order, and keep those that succeed here as they did in CI."""
    if not steps:
        return []
    with lab.borrow(tree) as (copy, _):
        timeout = max(min(lab.seconds_left, lab.seconds * _STEP_SHARE), 1)
        runs = [(step, copy.run(script_of([step]), timeout=timeout)) for step in steps]
    return [step for step, done in runs if not (done.exit_code or done.timed_out)]


def version_here(lab: ProbeExecutor, tree: str, tool: str) -> str:
    """Ask a tool in the sandbox for its version. Returns nothing if it is not there."""
    with lab.borrow(tree) as (copy, _):
        done = copy.run(_VERSION_COMMANDS[tool], timeout=_VERSION_SECONDS)
    return "" if done.exit_code else done.output


def leg_differences(legs: Sequence[FailedLeg], here: Callable[[str], str]) -> list[str]:
    """Say how the sandbox differs from the closest of the legs that failed. `here` gives a tool's version text."""
    return min((list(_differences(leg, here)) for leg in legs), key=len, default=[])


def _differences(leg: FailedLeg, here: Callable[[str], str]) -> Iterator[str]:
    if leg.system not in (None, "Linux"):
        yield f"it failed on {leg.system}, and the sandbox is Linux"
    for tool, wanted in leg.versions.items():
        if tool in _VERSION_COMMANDS and not _satisfies(said := here(tool), wanted):
            found = re.search(r"\d+(?:\.\d+)+", said)
            yield f"it failed with {tool.split()[-1]} {wanted}, and the sandbox has {found[0] if found else 'none'}"


def _satisfies(said: str, wanted: str) -> bool:
    """Compare as far as `wanted` is exact. A range, or a name such as `lts/*`, takes any version."""
    if set(_FLAVOUR.findall(wanted.lower())) != set(_FLAVOUR.findall(said.lower())):
        return False
    asked, found = _NUMBERS.search(wanted), re.search(r"\d+(?:\.\d+)+", said)
    if not asked or re.match(r"[<>^~]|lts|stable", wanted):
        return True
    # Java 8 calls itself 1.8.
    return found is not None and f"{found[0]}.".startswith((f"{asked[0]}.", f"1.{asked[0]}."))
