"""Turns a suite's command, as a person wrote it, into the shell script for one run."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from agent.testing.chain import Chain
from agent.testing.runners.base import RunnerJob
from agent.testing.runners.python import keep_reporter_on_path
from agent.testing.runners.registry import Use, runners_of
from agent.testing.selection import Target
from agent.testing.suites import Suite
from gates.commands.shell import splice, unquote

PLACEHOLDER_REPORT = "junit.xml"
_PATH = re.compile(r"[\w.@*][^\s$|(=\\]*/[^\s$|(=\\]*")


def script_for(suite: Suite, line: str, uses: list[Use], job: RunnerJob, *, reporters: bool) -> str:
    """Without `reporters`, nothing is added to the line but the values of its placeholders."""
    setup = [suite.setup]
    if reporters:
        chain = Chain(line, uses, job)
        wanted = [use for use in uses if not _is_for_other_files(use, job.targets)] or uses
        commands = {use.call.start: _rewritten(use, replace(job, folder=use.call.folder)) for use in wanted}
        line = splice(line, [(use.call, chain.watched(use, commands.get(use.call.start, "true"))) for use in uses])
        setup += [step for runner in runners_of(uses) for step in runner.setup(job)]
        if any("PYTHONPATH" in step for step in setup):
            line = keep_reporter_on_path(line, job)
    line = line.replace("{junit}", shlex.quote(job.path(PLACEHOLDER_REPORT)))
    return "\n".join([*filter(None, setup), line.replace("{tests}", _selection(job.targets, job))])


def _is_for_other_files(use: Use, targets: Sequence[Target]) -> bool:
    """Tell whether a call names paths, and none of them holds a target. Its options may not suit the targets."""
    files = [posixpath.relpath(f"/{target.file}", f"/{use.call.folder}") for target in targets if target.file]
    if not files or len(files) < len(targets):
        return False
    words = [unquote(word) for word in use.call.words[use.arguments_start :]]
    paths = {word: re.split(r"[*?[{]|\.\.\.|::", word.removeprefix("./"))[0] for word in words if _PATH.fullmatch(word)}
    has_operand = any(word in paths and not re.fullmatch(r"-[^=]+", before) for before, word in pairwise(["", *words]))
    return has_operand and not any(
        file == "." or start in f"{file}/" or start.startswith(f"{file}/") for start in paths.values() for file in files
    )


def _rewritten(use: Use, job: RunnerJob) -> str:
    words = use.call.words
    given = [word for word in words[use.arguments_start :] if word.strip("'\"") != "{tests}"]
    return " ".join(
        [*use.runner.launcher(words[: use.arguments_start], job), *use.runner.arguments(given, job, use.call)]
    )


def _selection(targets: Sequence[Target], job: RunnerJob) -> str:
    """Files, where they are known: that is the one selection that nearly every runner takes."""
    return shlex.join(
        dict.fromkeys(job.relative(each.file) if each.file else each.name or each.owner for each in targets)
    )
