"""What is done to a candidate before it is judged, for no tokens: the project's formatter, and its lock files."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from agent.domain.proof import Check
from agent.journal.events import Notice
from agent.pipeline.dependencies import PackageSupplier
from agent.pipeline.red_ci.fixers import fixers_for, name_of
from agent.pipeline.run import TaskRun
from agent.pipeline.verdict import Candidate
from agent.project.checks import with_project_programs
from agent.project.read import read_recipe
from agent.text import listed
from gates.commands.wrappers import Read
from gates.manifests import text_of

# The fixers that only lay code out. A linter's fixes can change what it does, so they are left to the coder.
_FORMATTERS = [
    "ruff format",
    "black",
    "isort",
    "prettier",
    "biome format",
    "gofmt",
    "goimports",
    "gofumpt",
    "cargo fmt",
    "rustfmt",
    "deno fmt",
    "dprint check",
    "oxfmt",
]
_FORMATTING_HOOKS = re.compile(
    r"(?m)^[ -]*id: *[\"']?(ruff-format|black|isort|prettier|biome-format|(?:go|cargo)-?fmt|fmt|trailing-whitespace"
    r"|end-of-file-fixer)[\"']? *(?:#.*)?\r?$"
)
_SHARE = 0.1


def finish(run: TaskRun, candidate: Candidate) -> Candidate:
    """Renew the candidate's lock files, install what it declares, and format its files."""
    tree = PackageSupplier(run.services, run.task.trusted or run.task.base, run.environ).settle(candidate.tree)
    return replace(candidate, tree=_formatted(run, tree))


def formatters_of(checks: Sequence[Check], read: Read) -> list[Check]:
    """List the commands that format code as these checks want it. Of pre-commit's hooks, only formatters run."""
    hooks = _FORMATTING_HOOKS.findall(text_of(read(".pre-commit-config.yaml")))
    found = []
    for fixer in (fixer for check in checks for fixer in fixers_for(check, "", read)):
        if name_of(fixer) in _FORMATTERS:
            found.append(fixer)
        elif name_of(fixer) == "pre-commit run":
            start = fixer.command.rpartition(" run")[0]
            found += [fixer.model_copy(update={"command": f"{start} run {hook} --all-files"}) for hook in hooks]
    return list({(each.command, each.folder): each for each in found}.values())


def _formatted(run: TaskRun, tree: str) -> str:
    """Format the files that the run wrote. One that was not formatted before is left alone, to keep the diff small."""
    task, repo = run.task, run.repo
    checks = read_recipe(repo, task.start, run.settings, trusted=task.trusted or task.base).checks
    formatters = formatters_of([each.check for each in checks], partial(repo.read, task.start))
    own = {change.path: change.status for change in repo.changes(task.start, tree) if change.status != "deleted"}
    if not formatters or not own:
        return tree
    formatted = _after(run, formatters, tree)
    paths = own.keys() & _modified(run, tree, formatted)
    if any(own[path] == "modified" for path in paths):
        paths -= _modified(run, task.start, _after(run, formatters, task.start))
    if not paths:
        return tree
    names = " and ".join(dict.fromkeys(map(name_of, formatters)))
    run.journal.append(Notice(topic="fixer", text=f"Formatted {listed(sorted(paths))} with {names}."))
    return repo.graft(tree, formatted, paths)


def _after(run: TaskRun, commands: Sequence[Check], tree: str) -> str:
    """Return what the commands make of a tree. One that is cut off may leave half a file, so it counts for nothing."""
    with run.services.workspace.copy(tree) as copy:
        for each in commands:
            timeout = min(_SHARE * run.budget.seconds_left, run.settings.test_timeout_seconds)
            if copy.run(with_project_programs(each.command), folder=each.folder, env=each.env, timeout=timeout).limit:
                return tree
        return copy.snapshot()


def _modified(run: TaskRun, old: str, new: str) -> set[str]:
    return {change.path for change in run.repo.changes(old, new) if change.status == "modified"}
