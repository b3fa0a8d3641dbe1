"""What one step does in one leg of its job."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field

from agent.ci.workflow.expressions import NO_CONTEXTS, Contexts, Partial, render
from agent.ci.workflow.matrix import Leg, leg_values
from agent.ci.workflow.read import WorkflowJob, WorkflowStep

_SYSTEMS = {"ubuntu": "Linux", "linux": "Linux", "windows": "Windows", "macos": "macOS"}


@dataclass(frozen=True)
class ResolvedStep:
    name: str
    """As GitHub shows it."""
    run: str | None = None
    uses: str | None = None
    inputs: Mapping[str, str] = field(default_factory=dict)
    folder: str = "."
    shell: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    """The plain variables of the workflow, the job and the step. Those with an unresolved value are left out."""
    system: str | None = None
    """Linux, Windows or macOS, if `runs-on` tells."""
    unresolved: tuple[str, ...] = ()
    """Expressions that still stand, as written, in `run`, `folder` or `shell`."""
    unresolved_env: tuple[str, ...] = ()
    """The names of the variables that were left out, such as those that hold a secret."""


def resolve_step(job: WorkflowJob, step: WorkflowStep, leg: Leg, contexts: Contexts = NO_CONTEXTS) -> ResolvedStep:
    """`contexts` has what else is known, such as `{"github": Partial(ref_name="main")}`."""
    known = {**contexts, "matrix": leg}
    system = system_of(job, known)
    known["runner"] = Partial(contexts.get("runner", {}), **({"os": system} if system else {}))
    known["env"] = env = Partial()
    for name, value in (*job.env.items(), *step.env.items()):
        text, unresolved = render(value, known)
        env[name] = text
        if unresolved:
            del env[name]
    run, folder, shell = parts = [render(text or "", known) for text in (step.run, step.folder, step.shell)]
    first_line = (step.uses or run.text).strip().partition("\n")[0]
    return ResolvedStep(
        name=render(step.name, known).text or f"Run {first_line}",
        run=run.text or None,
        uses=step.uses,
        inputs={name: render(value, known).text for name, value in step.inputs.items()},
        folder=posixpath.normpath(folder.text or "."),
        shell=shell.text or None,
        env=dict(env),
        system=system,
        unresolved=tuple(dict.fromkeys(expression for part in parts for expression in part.unresolved)),
        unresolved_env=tuple(name for name in {**job.env, **step.env} if name not in env),
    )


def system_of(job: WorkflowJob, contexts: Contexts) -> str | None:
    labels = " ".join(render(label, contexts).text for label in leg_values(job.raw.get("runs-on"))).lower()
    return next((system for word, system in _SYSTEMS.items() if word in labels and "${{" not in labels), None)
