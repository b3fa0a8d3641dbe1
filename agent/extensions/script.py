"""How the command of a hook or a gate is called."""

import json
import shlex
from collections.abc import Mapping, Sequence

from agent.config.extensions import Script
from agent.sandbox.base import Completed
from agent.tools.cutting import cut_middle
from agent.workspace.copy import Copy
from gates.policy import path_matcher

INPUT_FORMAT = 1
OUTPUT_CHARACTERS = 4_000
_FILES = "{files}"
_INPUT = "extension-input.json"


def concerned(script: Script, paths: Sequence[str]) -> list[str] | None:
    """Return the paths that the script cares for, or None if it should not run."""
    if not script.paths:
        return list(paths)
    return list(filter(path_matcher(script.paths), paths)) or None


def call(
    script: Script,
    copy: Copy,
    paths: Sequence[str],
    facts: Mapping[str, object],
    *,
    timeout: float,
    env: Mapping[str, str] = {},
) -> Completed:
    """Run a hook's or a gate's command.

    The facts go to its standard input. A command that wants `{files}` succeeds at once if there is none.
    """
    files = [f"./{path}" if path.startswith("-") else path for path in paths if copy.files.exists(path)]
    if _FILES in script.command and not files:
        return Completed(0, "")
    copy.exchange.write(_INPUT, json.dumps({"format": INPUT_FORMAT, "paths": list(paths), **facts}).encode())
    source = shlex.quote(f"{copy.exchange_path}/{_INPUT}")
    line = f"exec < {source}; {script.command.replace(_FILES, shlex.join(files))}"
    return copy.run(line, timeout=timeout, env=env)


def said(done: Completed) -> str:
    """Describe a command's output, and how it ended where that is not obvious."""
    output = cut_middle(done.output.strip(), OUTPUT_CHARACTERS)
    if done.limit:
        return f"{output}\nIt was stopped at the {done.limit} limit.".strip()
    if done.exit_code > 1 or (done.exit_code and not output):
        return f"{output}\nIt ended with exit code {done.exit_code}.".strip()
    return output
