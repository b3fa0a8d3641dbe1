"""A CI job as the recipe sees it: its steps, the commands in each, and what these are for."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from agent.ci.workflow.expressions import EXPRESSION, Partial, render
from agent.ci.workflow.job_legs import JobLeg
from agent.ci.workflow.read import WorkflowJob, WorkflowStep
from agent.ci.workflow.resolve import resolve_step
from agent.ci.workflow.script import SANDBOX_CONTEXTS
from agent.ci.workflow.standalone import StandaloneJob, StandaloneStep, standalone
from agent.project.files import ProjectFiles, is_own_project
from agent.project.recipe import Origin
from gates.commands.programs import Purpose
from gates.commands.shell import Call, calls, unquote
from gates.commands.wrappers import LeafCommand, Read, WrapperCall
from gates.commands.wrappers.tox import TOX_PYTHON

_MASK = "${{RUNNER_EXPRESSION_{}}}"
_MASKED = re.compile(r"\$\{RUNNER_EXPRESSION_(\d+)\}")
_WORKSPACE = re.compile(r"\$GITHUB_WORKSPACE\b|\$\{GITHUB_WORKSPACE\}")
_VARIABLE_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)


@dataclass(frozen=True)
class ShellCommand:
    """One command of a script, with what the script had set up for it."""

    call: Call
    folder: str
    """Where it runs, from the repository's root."""
    leaves: tuple[LeafCommand, ...]
    variables: Mapping[str, str] = field(default_factory=dict)
    """The plain variables of the workflow, the job and the step."""
    exports: tuple[str, ...] = ()
    """The script's earlier lines that always set a variable."""
    sourced: tuple[str, ...] = ()
    """The files that the script has sourced, such as `.venv/bin/activate`."""

    @property
    def text(self) -> str:
        return " ".join(self.call.words)

    @property
    def purposes(self) -> set[Purpose]:
        """What it is for, apart from what is harmless."""
        return {leaf.purpose for leaf in self.leaves} - {Purpose.OTHER}

    @property
    def tests(self) -> list[LeafCommand]:
        return [leaf for leaf in self.leaves if leaf.purpose is Purpose.TEST]

    @property
    def is_portable(self) -> bool:
        """Whether it means the same away from the runner."""
        return not _MASKED.search(self.text) and "$" not in self.folder and not self.folder.startswith(("/", ".."))


@dataclass(frozen=True)
class CiStep:
    step: WorkflowStep
    script: str = ""
    """Its `run`, with a variable in place of each expression that only the runner can evaluate."""
    commands: tuple[ShellCommand, ...] = ()
    inner: tuple["CiStep", ...] = ()
    """The steps of the local action that it uses."""
    expressions: tuple[str, ...] = ()
    unresolved_env: tuple[str, ...] = ()

    @property
    def action(self) -> str:
        return (self.step.uses or "").partition("@")[0].lower()

    @property
    def label(self) -> str:
        return self.step.name or self.step.uses or (self.step.run or "").strip().partition("\n")[0]

    def unmasked(self, text: str) -> str:
        """Put the expressions back into a part of `script`."""
        return _MASKED.sub(lambda found: self.expressions[int(found[1])], text)

    def flattened(self) -> Iterator["CiStep"]:
        """Yield this step, or else the steps of its local action."""
        if not self.inner:
            yield self
        for step in self.inner:
            yield from step.flattened()


@dataclass(frozen=True)
class CiJob:
    leg: JobLeg
    standalone: StandaloneJob
    steps: tuple[CiStep, ...]

    @property
    def origin(self) -> Origin:
        return Origin("workflow", str(self.leg))

    @property
    def image(self) -> str:
        """The image of the job's container, if it has one."""
        container = self.standalone.keys.get("container")
        return str((container.get("image") if isinstance(container, dict) else container) or "")

    @property
    def all_steps(self) -> list[CiStep]:
        return [inner for step in self.steps for inner in step.flattened()]

    @property
    def commands(self) -> list[ShellCommand]:
        return [command for step in self.all_steps for command in step.commands]

    @property
    def test_commands(self) -> list[ShellCommand]:
        """Those that run tests, up to where the job installs something else to run them again."""
        found: list[ShellCommand] = []
        for command in self.commands:
            if command.tests and (not found or is_own_project(command.tests[0].folder)):
                found.append(command)
            elif found and Purpose.INSTALL in command.purposes:
                break
        return found

    @property
    def ecosystems(self) -> set[str]:
        return {leaf.program.ecosystem for command in self.test_commands for leaf in command.tests} - {""}

    @property
    def uses_artifacts(self) -> bool:
        """Whether its tests wait for files that another job made."""
        for step in self.all_steps:
            if any(command.tests for command in step.commands):
                break
            if is_download(step):
                return True
        return False


def read_job(leg: JobLeg, files: ProjectFiles, read_action: Read) -> CiJob:
    """Follow every command of one leg of a job."""
    alone = standalone(leg, read_action)
    env = alone.keys.get("env", {})
    job = WorkflowJob(leg.job.id, env={name: str(value) for name, value in env.items()} | _python_for_tox(alone))
    return CiJob(leg, alone, tuple(_read_step(job, step, files) for step in alone.steps))


def _python_for_tox(job: StandaloneJob) -> dict[str, str]:
    """Tell a job's calls of tox which Python is set up for them. A later step may set up another, for reports."""
    current = ""
    for step in (each.step for each in job.steps):
        current = step.inputs.get("python-version", current)
        if current and "tox" in (step.run or ""):
            version = re.fullmatch(r"(3\.\d+)(?:\.\w+)?", current)
            return {TOX_PYTHON: version[1]} if version else {}
    return {}


def is_download(step: CiStep) -> bool:
    return bool(re.search(r"download-artifact", step.action))


def commands_of(script: str, folder: str, files: ProjectFiles, variables: Mapping[str, str]) -> list[ShellCommand]:
    """Split a script into its commands, and follow each."""
    commands: list[ShellCommand] = []
    given = given_lines(variables)
    exports: list[str] = []
    sourced: list[str] = []
    for call in calls(script, folder):
        text, place = " ".join(call.words), _from_root(call.folder)
        if not call.argv or call.argv[0] == "export":
            exports += [] if call.is_conditional else [text]  # Which branch CI takes is not known.
            leaves: tuple[LeafCommand, ...] = ()
        elif call.argv[0] in ("source", ".") and len(call.argv) > 1:
            sourced.append(_from_root(posixpath.join(place, unquote(call.words[call.program + 1]))))
            leaves = ()
        else:
            leaves = files.follow("\n".join([*given, *exports, text]), place)
        commands.append(ShellCommand(call, place, leaves, variables, tuple(exports), tuple(sourced)))
    return commands


def in_folder(text: str, folder: str) -> str:
    """Return a line that runs `text` in `folder`, and ends where it started."""
    return text if folder == "." else f"(cd {shlex.quote(folder)} && {text})"


def given_lines(variables: Mapping[str, str]) -> list[str]:
    """Return the lines that set a step's variables. tox reads TOX_ENV as it does TOXENV."""
    alias = {"TOXENV": variables["TOX_ENV"]} if "TOX_ENV" in variables else {}
    return [f"export {name}={shlex.quote(value)}" for name, value in {**alias, **variables}.items()]


def tasks_for(purpose: Purpose, leaves: Sequence[LeafCommand]) -> list[tuple[str, str]]:
    """Return the folder and text of the widest commands that do only the part of `leaves` which is for `purpose`."""
    found = []
    allowed = {purpose, Purpose.UNKNOWN, *([Purpose.FIX] if purpose is Purpose.CHECK else [])}
    for leaf in leaves:
        if leaf.purpose is purpose:
            whole = (task for task in leaf.via if _purposes_within(task, leaves) <= allowed and not leaf.environment)
            if task := next(whole, None):
                found.append((task.folder, task.text))
            elif not leaf.is_conditional or purpose is Purpose.INSTALL:
                found.append((leaf.folder, _alone(leaf)))
    return list(dict.fromkeys(found))


def from_folder(text: str, folder: str) -> str:
    """Rewrite the checkout's path in a shell line so that it holds in any copy, for a line that starts in `folder`."""
    return _WORKSPACE.sub(lambda _: "$PWD" + "/.." * (0 if folder == "." else folder.count("/") + 1), text)


def _purposes_within(task: WrapperCall, leaves: Sequence[LeafCommand]) -> set[Purpose]:
    """Tasks that share one call, as a script and its `pre` script do, count as one."""
    inside = (leaf for leaf in leaves if any((each.folder, each.text) == (task.folder, task.text) for each in leaf.via))
    return {leaf.purpose for leaf in inside} - {Purpose.OTHER}


def _alone(leaf: LeafCommand) -> str:
    """A package's script finds its programs in node_modules, and so must a command that is taken out of it."""
    in_script = leaf.via and leaf.via[-1].file.endswith("package.json")
    is_manager = leaf.call.argv[0] in ("npm", "npx", "pnpm", "yarn", "bun", "node")
    return f'PATH="$PWD/node_modules/.bin:$PATH" {leaf.text}' if in_script and not is_manager else leaf.text


def _read_step(job: WorkflowJob, alone: StandaloneStep, files: ProjectFiles) -> CiStep:
    step = alone.step
    inner = tuple(_read_step(job, each, files) for each in alone.inner)
    resolved = resolve_step(job, step, {}, SANDBOX_CONTEXTS)
    shell = (step.shell or "bash").split() or ["bash"]
    if not step.run or posixpath.basename(shell[0]) not in ("bash", "sh"):
        return CiStep(step, inner=inner)
    expressions: list[str] = []

    def mask(found: re.Match[str]) -> str:
        expressions.append(found[0])
        return _MASK.format(len(expressions) - 1)

    known = {"github": SANDBOX_CONTEXTS["github"], "env": Partial(resolved.env)}
    script = EXPRESSION.sub(mask, render(step.run, known).text)
    variables = {name: value for name, value in resolved.env.items() if _VARIABLE_NAME.fullmatch(name)}
    commands = commands_of(script, _from_root(resolved.folder), files, variables)
    return CiStep(step, script, tuple(commands), inner, tuple(expressions), resolved.unresolved_env)


def _from_root(path: str) -> str:
    return posixpath.normpath(_WORKSPACE.split(path)[-1].lstrip("/") if _WORKSPACE.search(path) else path)
