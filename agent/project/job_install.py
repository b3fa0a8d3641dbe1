"""The install steps of a CI job: what it does before its tests, and what its test commands would download."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from agent.ci.workflow.literal import foreign_references
from agent.ci.workflow.standalone import CHECKOUT, WORKSPACE, is_own_checkout
from agent.project.builds import is_repeated_build
from agent.project.ci_job import CiJob, CiStep, ShellCommand, is_download, tasks_for
from agent.project.files import ProjectFiles, below
from agent.project.job_tests import leaf_setup, main_commands
from agent.project.manifest_install import Yaml, fetch_by_running
from agent.project.python_env import HATCH_FOLDER, is_configured
from gates.commands.programs import Purpose, purpose_of_name, script_started_by
from gates.commands.shell import splice, word_set
from gates.commands.wrappers import LeafCommand

# Darner picks the commit, and keeps no credentials in the checkout.
_CHECKOUT_INPUTS = ("submodules", "lfs", "fetch-depth", "fetch-tags")
# Actions that report, check, or cut the job off from the model, where no word of their name says so.
_NOT_SET_UP = re.compile(
    r"upload-|lint|psf/black|cancel-|skip-duplicate|harden-runner|/darner$|codeql|vulncheck|gosec|typos|sonar|audit"
    r"|cargo-deny|paths-filter|changed-files|dependency-review"
)
# These turn red when an advisory or a release appears, whatever the commit.
_AUDITS = re.compile(r"\b(?:audit|deny|outdated|govulncheck)$")
_PRINTING = word_set("echo printf cat ls pwd printenv which uname date")
_ABOUT_ITSELF = word_set("--version -V -VV version")
# Their actions activate an environment only in login shells, and Darner's step is none.
_CONDA_ON_PATH = {"run": 'echo "$CONDA_PREFIX/bin" >> "$GITHUB_PATH"', "shell": "bash -el {0}"}
_FOR_LATER_STEPS = re.compile(r"GITHUB_(?:ENV|PATH|OUTPUT)")


@dataclass
class JobInstall:
    steps: list[Yaml] = field(default_factory=list)
    unknowns: list[str] = field(default_factory=list)
    is_whole: bool = True
    """False if the job gets the project's dependencies in a way that cannot be copied."""


def install_of(job: CiJob, files: ProjectFiles) -> JobInstall:
    """Copy what a job does before its tests, without its checks and the builds that run in each tree."""
    install = JobInstall()
    steps = list(_before_tests(job.steps))
    kept = [command for step in steps for each in step.flattened() for command in _before_its_tests(each)]
    downloaded, copied = False, list[LeafCommand]()
    for step in steps:
        if is_download(step):
            downloaded = True
            install.unknowns.append(
                f"What `{step.label}` brings from another job. It was left out, with the commands that may use it: "
                "the project is installed and built from its source instead."
            )
        elif _may_set_up(step) and not (downloaded and _may_use_download(step)):
            _copy(step, job, kept, install)
            copied += [leaf for each in step.flattened() for command in each.commands for leaf in command.leaves]
    install.is_whole = not downloaded or any(map(_installs_project, copied))
    if not job.test_commands:
        install.unknowns.append(f"Which step of {job.leg} runs the tests. Every step was copied: remove that one.")
    elif install.is_whole:
        _add_for_tests(job, kept, files, install)
    if any(re.search("conda|mamba", step.action) for step in job.all_steps):
        install.steps.append(dict(_CONDA_ON_PATH))
    if _only_restores_packages(job):
        install.is_whole = False
    if install.is_whole and _hides_install(job):
        install.is_whole = False
        install.unknowns.append(
            f"What `{job.test_commands[0].text}` installs. The project is installed as its manifests say."
        )
    return install


def needed_by(command: ShellCommand, earlier: Sequence[LeafCommand]) -> list[Yaml]:
    """Return the steps that download what a test command would, apart from what `earlier` commands did."""
    first = command.tests[0]
    before = command.leaves[: command.leaves.index(first)]
    if first.environment:
        # Building an environment runs none of its commands, and one of these may install, as `poetry install` does.
        own = (leaf for leaf in before if leaf.environment == first.environment and leaf.environment.folder)
        installs = (leaf for leaf in own if leaf.purpose is Purpose.INSTALL and not leaf.is_conditional)
        inside = [{"run": " && ".join([*leaf_setup(leaf, command), leaf.text])} for leaf in installs]
        return inside if _is_built(first, earlier) else [_environment_step(first, command), *inside]
    runs = tasks_for(Purpose.INSTALL, [*before, first])
    fetches = [(leaf.folder, leaf.program.fetches) for leaf in command.tests if leaf.program.fetches]
    done = {(leaf.folder, leaf.program.name) for leaf in (*earlier, *before)}
    # A second `uv sync` with other options installs other things.
    runs += [(folder, text) for folder, text in dict.fromkeys(fetches) if (folder, text) not in done]
    steps = [_run_step(text, folder) for folder, text in runs]
    if any(leaf.program.ecosystem == "jvm" for leaf in command.tests):
        steps.append(fetch_by_running(command.text) | _run_step(command.text, command.folder))
    return steps


def _hides_install(job: CiJob) -> bool:
    """Tell whether nothing is seen to install anything, while the tests are behind a task that cannot be followed."""
    tests = [leaf for command in job.test_commands for leaf in command.tests]
    if not tests or not all(
        leaf.program.by_name and not leaf.environment and not leaf.program.fetches for leaf in tests
    ):
        return False
    by_action = any(re.search(r"install|setup-ruby|setup-go|toolchain", step.action) for step in job.all_steps)
    return not by_action and not any(command.purposes & {Purpose.INSTALL, Purpose.UNKNOWN} for command in job.commands)


def _only_restores_packages(job: CiJob) -> bool:
    """Tell whether a job takes its packages from a cache that another job fills, and so may find none."""
    restores = any(step.action.startswith("actions/cache") for step in job.all_steps)
    by_action = any(step.action and not step.action.startswith(("actions/", "pnpm/")) for step in job.all_steps)
    leaves = [leaf for command in job.commands for leaf in command.leaves]
    installs = any(leaf.purpose is Purpose.INSTALL or leaf.program.fetches for leaf in leaves)
    return bool(job.test_commands and job.leg.job.needs) and restores and not (by_action or installs)


def _before_tests(steps: Sequence[CiStep]) -> Iterator[CiStep]:
    """Yield the steps up to the first that runs tests, with a local action's own where it cannot be used whole."""
    for step in _opened(steps):
        yield step
        if any(command.tests for command in step.commands):
            return


def _opened(steps: Sequence[CiStep]) -> Iterator[CiStep]:
    for step in steps:
        inner = list(step.flattened()) if step.inner else []
        only_sets_up = all(
            _may_set_up(each)
            and not (is_download(each) or each.action == CHECKOUT)
            and all(command.purposes <= {Purpose.INSTALL, Purpose.UNKNOWN} for command in each.commands)
            for each in inner
        )
        yield from [step] if only_sets_up else _opened(step.inner)


def _may_set_up(step: CiStep) -> bool:
    """Tell whether a step is anything but an action that checks or publishes."""
    name = "" if step.inner or "setup" in step.action else step.action.partition("/")[2]
    return not _NOT_SET_UP.search(step.action) and purpose_of_name(name) not in (Purpose.CHECK, Purpose.PUBLISH)


def _before_its_tests(step: CiStep) -> list[ShellCommand]:
    end = next((index for index, command in enumerate(step.commands) if command.tests), len(step.commands))
    return list(step.commands[:end])


def _may_use_download(step: CiStep) -> bool:
    """Only an action is sure not to, or a step that installs system packages or the project's own list of them."""
    leaves = [leaf for command in _before_its_tests(step) for leaf in command.leaves]
    installs = [leaf for leaf in leaves if leaf.purpose is Purpose.INSTALL]
    is_safe = installs and all(not leaf.program.ecosystem or _installs_project(leaf) for leaf in installs)
    return bool(step.step.run) and not is_safe


def _installs_project(leaf: LeafCommand) -> bool:
    """Tell `npm ci` and `uv sync`, which name no package, from `pip install tox`."""
    operands = [word for word in leaf.call.words[leaf.program.arguments_start :] if not word.startswith("-")]
    return leaf.purpose is Purpose.INSTALL and bool(leaf.program.ecosystem) and not operands


def _copy(step: CiStep, job: CiJob, all_before: Sequence[ShellCommand], install: JobInstall) -> None:
    copy: Yaml = dict(step.step.raw)
    if step.commands:
        if not (script := _set_up_script(step, job, all_before)):
            return
        copy["run"] = script
        if any(command.tests for command in step.commands):
            copy["name"] = "Install"
        elif _only_runs_the_project(step):
            # The project's code may be what is broken, and Darner must still start.
            copy["continue-on-error"] = True
    waits_for = set(re.findall(r"\bsteps\.([\w-]+)", str(copy.get("if", ""))))
    if foreign_references(copy.get("if")) or waits_for - {each.get("id") for each in install.steps}:
        # Such a condition spares CI the work when nothing changed, and Darner always needs the step.
        del copy["if"]
    if is_own_checkout(copy):
        if any(map(is_own_checkout, install.steps)):
            return
        inputs = {key: value for key, value in step.step.raw.get("with", {}).items() if key in _CHECKOUT_INPUTS}
        copy = {"uses": step.step.uses, "with": inputs}
    if isinstance(copy.get("with"), dict) or step.action == CHECKOUT:
        inputs = {key: value for key, value in (copy.get("with") or {}).items() if value != ""}
        copy["with"] = inputs | ({"persist-credentials": False} if step.action == CHECKOUT else {})
    if str(copy.get("timeout-minutes")).isdecimal():
        copy["timeout-minutes"] = int(copy["timeout-minutes"])
    if re.fullmatch(rf"(?:\.|{WORKSPACE})/?", str(copy.get("working-directory"))):
        del copy["working-directory"]
    _add(copy, step.label, install)


def _only_runs_the_project(step: CiStep) -> bool:
    """Tell whether a step runs a script of the project or a tool of its language, and installs nothing."""
    leaves = [leaf for command in step.commands for leaf in command.leaves]
    is_own = any(
        leaf.purpose is Purpose.BUILD or leaf.program.ecosystem or leaf.via or _is_script(leaf) for leaf in leaves
    )
    return is_own and not any(leaf.purpose is Purpose.INSTALL for leaf in leaves)


def _is_script(leaf: LeafCommand) -> bool:
    return leaf.purpose is Purpose.UNKNOWN and script_started_by(leaf.call) is not None


def _only_prints(step: CiStep) -> bool:
    calls = [command.call for command in step.commands if command.call.argv]
    prints = all(call.argv[0] in _PRINTING or call.argv[-1] in _ABOUT_ITSELF for call in calls)
    return prints and not re.search(r">|\$\(|`|::", step.script)


def _add(step: Yaml, label: str, install: JobInstall) -> None:
    if references := foreign_references(step):
        install.unknowns.append(f"The step `{label}`, which depends on {references[0]}. It was left out: write it in.")
    else:
        install.steps.append({key: value for key, value in step.items() if value != {}})


def _set_up_script(step: CiStep, job: CiJob, all_before: Sequence[ShellCommand]) -> str:
    """Return a step's script with only what sets the job up. It is empty if nothing does."""
    if _only_prints(step):
        return ""
    before = _before_its_tests(step)
    unwanted = [command for command in before if _is_unwanted(command, step, job, all_before)]
    removed = [*unwanted, *step.commands[len(before) :]]
    if not removed:
        return step.step.run or ""
    if not any(command.purposes for command in before if command not in unwanted):
        writes_variables = len(before) == len(step.commands) and _FOR_LATER_STEPS.search(step.script)
        if not writes_variables:
            return ""
    # What feeds a pipe is part of the command after it.
    removed = [command for command in removed if command.call.operator != "|" or command not in unwanted]
    script = splice(step.script, [(command.call, "true") for command in removed])
    script = re.sub(r"(?m)^[ \t]*true[ \t]*(?:\n|\Z)", "", script) if _is_flat(step) else script
    return step.unmasked(re.sub(r"(?m)(?:[ \t]*&&[ \t]*true)+[ \t]*$", "", script))


def _is_flat(step: CiStep) -> bool:
    """Tell whether each line of a script stands alone, so that one can be deleted."""
    continued = re.search(r"(?m)(?:&&|\||[({])[ \t]*\\?$", step.script)
    return not continued and not any(command.call.is_conditional for command in step.commands)


def _is_unwanted(command: ShellCommand, step: CiStep, job: CiJob, all_before: Sequence[ShellCommand]) -> bool:
    """A check may well be red on the commit that Darner is to fix, and must not stop the job."""
    purposes = command.purposes
    if not purposes:
        return any(_AUDITS.search(leaf.program.name) for leaf in command.leaves)
    if purposes == {Purpose.UNKNOWN}:
        return purpose_of_name(step.step.name) is Purpose.CHECK
    if is_repeated_build(command, job):
        later = all_before[all_before.index(command) + 1 :]
        return not any(Purpose.INSTALL in each.purposes for each in later)
    if Purpose.INSTALL in purposes and not any(leaf.environment for leaf in command.leaves):
        return Purpose.CHECK in purposes and purpose_of_name(command.text) is Purpose.CHECK
    # A script that is only named like a fixer may as well write a file that the tests need.
    fixes = any(leaf.purpose is Purpose.FIX and (leaf.via or not leaf.program.by_name) for leaf in command.leaves)
    return fixes or bool(purposes & {Purpose.CHECK, Purpose.PUBLISH})


def _add_for_tests(job: CiJob, before: Sequence[ShellCommand], files: ProjectFiles, install: JobInstall) -> None:
    earlier = [leaf for command in before for leaf in command.leaves]
    for command in main_commands(job.test_commands, files) or job.test_commands[:1]:
        leaf = command.tests[0]
        step = next(step for step in job.all_steps if command in step.commands)
        if (environment := leaf.environment) and (
            job.uses_artifacts
            or foreign_references(step.unmasked(environment.create))
            or not is_configured(environment.tool, below(files.root, command.folder))
        ):
            install.is_whole = False
            install.unknowns.append(
                f"Which environment {environment.tool} builds in CI. The project is installed as its manifests say."
            )
            return
        for needed in needed_by(command, earlier):
            needed["run"] = step.unmasked("\n".join([*_exports_for(needed["run"], command), needed["run"]]))
            if env := _variables_for(step, needed):
                needed["env"] = env
            if needed not in install.steps:
                _add(needed, needed["run"], install)
        if leaf.environment:
            if others := ", ".join(_with_other_tests(command)):
                install.unknowns.append(
                    f"Whether to test in {others} too, which name other tests. Only `{leaf.environment.name}` is "
                    "used: for each of the others, add a step that builds it, and an entry in `suites`."
                )
            return


def _with_other_tests(command: ShellCommand) -> list[str]:
    """Return the further environments of one call that give their runner other paths than the first does."""
    paths: dict[str, set[str]] = {}
    for leaf in command.tests:
        if leaf.environment:
            operands = leaf.call.values[leaf.program.arguments_start :]
            paths.setdefault(leaf.environment.name, {word for word in operands if re.match(r"(?:\./)?test", word)})
    first = next(iter(paths.values()))
    return [name for name, own in paths.items() if first and own - first]


def _exports_for(text: str, command: ShellCommand) -> list[str]:
    """Return the lines of the test step that set a variable which an install command names."""
    return list(command.exports) if "$" in text else []


def _variables_for(step: CiStep, needed: Yaml) -> dict[str, Any]:
    """An installer may be steered by the test step's variables, as tox is by TOXENV."""
    plain = {name: value for name, value in step.step.env.items() if name not in step.unresolved_env}
    return plain | dict(needed.get("env", {}))


def _is_built(leaf: LeafCommand, earlier: Sequence[LeafCommand]) -> bool:
    """Tell whether an earlier command built a tool's environment, as `tox --notest` does."""
    tool = leaf.environment.tool if leaf.environment else ""
    own = (each for each in earlier if each.purpose is Purpose.INSTALL)
    return tool != "hatch" and any(each.program.name.partition(" ")[0] == tool for each in own)


def _environment_step(leaf: LeafCommand, command: ShellCommand) -> Yaml:
    assert leaf.environment
    folder = next((wrapper.folder for wrapper in leaf.via if wrapper.tool == leaf.environment.tool), leaf.folder)
    step = {"name": "Build the tests' environment", **_run_step(leaf.environment.create, folder)}
    return step | ({"env": {"HATCH_ENV_TYPE_VIRTUAL_PATH": HATCH_FOLDER}} if leaf.environment.tool == "hatch" else {})


def _run_step(text: str, folder: str) -> Yaml:
    return {"run": text} | ({} if folder == "." else {"working-directory": folder})
