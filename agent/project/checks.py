"""The project's lint, type and format checks: from its settings, its workflows, and its manifests."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from agent.ci.workflow.resolve import ResolvedStep
from agent.ci.workflow.script import NotRunnable, as_check
from agent.domain.proof import Check
from agent.project.ci_job import CiJob, CiStep, ShellCommand, from_folder, in_folder, tasks_for
from agent.project.files import is_own_project
from agent.project.recipe import Origin, RecipeCheck
from gates.commands.programs import Purpose
from gates.commands.wrappers import LeafCommand, Read, ToolEnvironment, purposes
from gates.manifests import load, package_scripts, text_of

# CI may repeat `cargo check` for dozens of sets of features, and every proof would wait for them all.
_MOST_VARIANTS = 3
_WRITES = {Purpose.FIX, Purpose.BUILD, Purpose.UNKNOWN}
_ASKS_GIT = re.compile(
    r"\bgit (?:--no-pager )?"
    r"(?:diff(?:-index|-files)?(?= .*--(?:exit-code|quiet))|(?P<status>status)(?= .*(?:--porcelain|-s)))"
    r"(?: +(?:--?\w[\w=-]*|HEAD))*(?P<paths>(?: +--)?(?: +(?:[\w./][\w./*-]*(?![\w>])|'[^']+'))+)?"
)
# A file, what it must hold, and the command that this implies. The first match wins.
_SIGNS = (
    ("ruff.toml", "", "ruff check ."),
    (".ruff.toml", "", "ruff check ."),
    ("pyproject.toml", r"(?m)^\[tool\.ruff", "ruff check ."),
    (".flake8", "", "flake8"),
    ("setup.cfg", r"(?m)^\[flake8\]", "flake8"),
    ("tox.ini", r"(?m)^\[flake8\]", "flake8"),
    ("go.mod", "", "go vet ./..."),
    ("Cargo.toml", "", "cargo check --all-targets"),
    ("tsconfig.json", "", "npx --no-install tsc --noEmit"),
    ("Makefile", r"(?m)^lint:", "make lint"),
)


def job_checks(job: CiJob) -> Iterator[RecipeCheck]:
    """Yield the checks of a job, those chained to its tests included."""
    steps = job.all_steps
    for earlier, step in zip([None, *steps], steps, strict=False):
        if step.step.raw.get("continue-on-error") is True or job.leg.may_fail:
            continue
        if step.step.uses:
            with suppress(NotRunnable):
                action = ResolvedStep(step.label, uses=step.step.uses, inputs=step.step.inputs)
                check = as_check(action)
                if not check.command.endswith(("--help", "--version")):  # So an action is made to only install.
                    yield RecipeCheck(check, job.origin)
        yield from command_checks(step.commands, job.origin)
        if generated := _generated_files_check(step, earlier):
            yield RecipeCheck(generated, job.origin)


def _generated_files_check(step: CiStep, earlier: CiStep | None) -> Check | None:
    """Make one check of a generator and the git command, in its step or the next, that asks what it wrote."""
    if not (asking := _ASKS_GIT.search(step.script)):
        return None
    before = [each for each in step.commands if each.text in step.script[: asking.start()]]
    writing = _writing(before) or _writing(earlier.commands if earlier else ())
    if not writing:
        return None
    paths = asking["paths"] or ""
    lines = [in_folder(from_folder(each.text, each.folder), each.folder) for each in writing]
    lines.append(in_folder(f"git diff --exit-code{paths}", step.commands[0].folder if step.commands else "."))
    if asking["status"]:
        lines.append(f"! git ls-files --others --exclude-standard{paths} | grep .")
    return Check(command=" && ".join(lines))


def _writing(commands: Iterable[ShellCommand]) -> list[ShellCommand]:
    """Pick the commands that may write files and need no network."""
    alone = (each for each in commands if each.call.piped_from is None and each.call.operator != "|")
    plain = (
        each for each in alone if each.is_portable and not each.call.is_conditional and "sudo" not in each.call.argv
    )
    return [each for each in plain if each.purposes & _WRITES and each.purposes <= {*_WRITES, Purpose.CHECK}]


def with_project_programs(command: str) -> str:
    """Let a check or fixer find the project's own programs, as it does when a package manager starts it."""
    top = "$(git rev-parse --show-toplevel)"
    return f'export PATH="$PWD/node_modules/.bin:{top}/node_modules/.bin:$PATH:{top}/.venv/bin"\n{command}'


def command_checks(commands: Iterable[ShellCommand], origin: Origin) -> Iterator[RecipeCheck]:
    """Yield the checks among these commands, and inside the scripts that they start."""
    for command in commands:
        if not command.is_portable or command.call.is_conditional or command.call.operator in ("||", "|"):
            continue
        if any(leaf.program.name == "twine check" for leaf in command.leaves):
            continue  # It looks at a wheel, and not at the source.
        for folder, text in tasks_for(Purpose.CHECK, command.leaves):
            if text.startswith("git "):
                continue  # It looks for what an earlier command wrote, and alone would see the change itself.
            if not is_own_project(folder):
                continue
            named = {name: value for name, value in command.variables.items() if re.search(rf"\$\{{?{name}\b", text)}
            check = Check(command=from_folder(text, folder), folder=folder, env=named)
            yield RecipeCheck(
                check, origin, next((_own_environment(each) for each in command.leaves if each.text == text), None)
            )


def in_own_environment(found: RecipeCheck) -> RecipeCheck:
    """Make a check look for its program in its environment first."""
    if not found.environment:
        return found
    command = f'PATH="$PWD/{found.environment.folder}/bin:$PATH" {found.check.command}'
    return replace(found, check=found.check.model_copy(update={"command": command}))


def _own_environment(leaf: LeafCommand) -> ToolEnvironment | None:
    """Only tox says where an environment is. pre-commit's hooks have environments of their own."""
    environment = leaf.environment
    if not environment or environment.tool != "tox" or leaf.folder != "." or leaf.program.name == "pre-commit run":
        return None
    return environment if re.fullmatch(r"[\w./-]+", environment.folder) and "$" not in environment.create else None


def distinct_checks(checks: Sequence[RecipeCheck]) -> tuple[RecipeCheck, ...]:
    """Leave out a repeat of a command, and all but the first few that differ only in their options."""
    alike: dict[tuple[str, ...], dict[str, RecipeCheck]] = defaultdict(dict)
    for each in checks:
        variants = alike[each.check.folder, each.check.command.partition(" --")[0]]
        if len(variants) < _MOST_VARIANTS:
            variants.setdefault(each.check.command, each)
    return tuple(each for variants in alike.values() for each in variants.values())


def manifest_check(read: Read) -> RecipeCheck | None:
    """Return the one lint command that the files at a repository's top imply."""
    has_script = package_scripts(load("package.json", read("package.json"))).get("lint")
    if has_script and Purpose.FIX not in purposes("npm run lint", ".", read):
        return RecipeCheck(Check(command="npm run --silent lint"), Origin("manifest", "package.json"))
    for path, sign, command in _SIGNS:
        if (data := read(path)) is not None and re.search(sign, text_of(data)):
            return RecipeCheck(Check(command=command), Origin("manifest", path))
    return None


def find_lint(read: Read) -> Check | None:
    """Return what the coder's lint tool runs where the settings do not say: one quick command, and not all of CI."""
    found = manifest_check(read)
    return found.check if found else None
