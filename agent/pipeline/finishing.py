"""What is done to a candidate before it is judged, for no tokens: the project's formatter, and its lock files."""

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
]
_SHARE = 0.1


def finish(run: TaskRun, candidate: Candidate) -> Candidate:
    """Renew the candidate's lock files, install what it declares, and format its files."""
    tree = PackageSupplier(run.services, run.task.trusted or run.task.base, run.environ).settle(candidate.tree)
    return replace(candidate, tree=_formatted(run, tree))


def _formatted(run: TaskRun, tree: str) -> str:
    """Format the files that the run wrote. One that was not formatted before is left alone, to keep the diff small."""
    task, repo = run.task, run.repo
    checks = read_recipe(repo, task.start, run.settings, trusted=task.trusted or task.base).checks
    fixers = [fixer for each in checks for fixer in fixers_for(each.check, "", partial(repo.read, task.start))]
    formatters = list({(each.command, each.folder): each for each in fixers if name_of(each) in _FORMATTERS}.values())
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
