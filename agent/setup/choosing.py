"""Picks the CI job, and the entry of its matrix, that runs the tests most plainly."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from agent.ci.workflow.expressions import EXPRESSION, Contexts, Partial, Unresolved, evaluate, render, value_of
from agent.ci.workflow.matrix import Leg, leg_values, legs
from agent.ci.workflow.read import Workflow, WorkflowJob, WorkflowStep
from agent.ci.workflow.resolve import resolve_step, system_of
from agent.errors import BadInput
from agent.setup.scripts import calls_of_tests

_PLAIN_JOBS = ("test", "tests", "unit", "unit-tests", "build", "ci", "linux")
_SPECIAL_JOBS = re.compile(
    r"e2e|end.to.end|integration|nightly|release|publish|deploy|docs?\b|bench|fuzz|cover|wheel|miri|lint|min|old|legacy"
    r"|browser|android|wasm|cross|native|compat|sanit|codeql|downstream|example|multiple|dev\b"
)
_SPECIAL_VALUES = re.compile(
    r"nightly|beta|alpha|dev|rc\d|pypy|graal|\bmin|old|\bea\b|\d+t\b|arm|aarch|i686|musl|cockroach|style|lint|typing|docs"
)


@dataclass(frozen=True)
class Choice:
    workflow: Workflow
    job: WorkflowJob
    leg: Leg
    # The inputs of a reusable workflow, as its caller gives them.
    inputs: Partial

    @property
    def literals(self) -> Contexts:
        return {"matrix": self.leg, "inputs": self.inputs, "runner": Partial(os="Linux")}

    def open_terms(self, step: WorkflowStep) -> list[str] | None:
        """The parts of a step's condition that only the runner can decide. None if CI skips the step on a push."""
        if not step.condition:
            return []
        env = Partial(resolve_step(self.job, step, self.leg, {"inputs": self.inputs}).env)
        contexts = {**self.literals, "env": env, "github": Partial(event_name="push")}
        condition = re.sub(r"success\(\)|always\(\)|!\s*cancelled\(\)", "true", _bare(step.condition))
        undecided = []
        for term in _terms(condition.replace("failure()", "false")):
            try:
                if not evaluate(term, contexts):
                    return None
            except Unresolved:
                undecided.append(term)
        return undecided

    def runs(self, step: WorkflowStep) -> bool:
        return self.open_terms(step) is not None

    def script(self, step: WorkflowStep) -> str:
        return resolve_step(self.job, step, self.leg, {"inputs": self.inputs}).run or ""

    @property
    def test_step(self) -> WorkflowStep | None:
        return next((s for s in self.job.steps if calls_of_tests(self.script(s)) and self.runs(s)), None)

    def __str__(self) -> str:
        values = ", ".join(leg_values(self.leg))
        return f"the job `{self.job.id}` of {self.workflow.path}" + (f" ({values})" if values else "")


def choose(workflows: Sequence[Workflow], wanted: str | None) -> Choice | None:
    """`wanted` is `JOB` or `FILE:JOB`. None if no job can be seen to run tests on Linux."""
    choices = list(_choices(workflows))
    if wanted:
        file, _, name = wanted.rpartition(":")
        named = [each for each in choices if each.job.id == name and each.workflow.path.endswith(file)]
        if not named:
            known = dict.fromkeys(f"{each.workflow.path.rpartition('/')[2]}:{each.job.id}" for each in choices)
            raise BadInput(f"There is no Linux job {wanted!r}. The jobs are: {', '.join(known) or 'none'}.")
        return max(named, key=_merit)
    return max((each for each in choices if each.test_step), key=_merit, default=None)


def _bare(condition: str) -> str:
    whole = EXPRESSION.fullmatch(condition.strip())
    return (whole[1] if whole else condition).strip()


def _choices(workflows: Sequence[Workflow]) -> Iterator[Choice]:
    for workflow in workflows:
        inputs = _inputs(workflow, workflows)
        for job in workflow.jobs.values():
            for leg in legs(job, {"inputs": inputs}) if job.steps else ():
                if system_of(job, {"matrix": leg, "inputs": inputs}) in ("Linux", None):
                    yield Choice(workflow, job, leg, inputs)


def _inputs(workflow: Workflow, workflows: Sequence[Workflow]) -> Partial:
    callers = (job for each in workflows for job in each.jobs.values() if job.uses == f"./{workflow.path}")
    known = Partial()
    caller = next(callers, None)
    leg = max(legs(caller), key=_plainness) if caller else {}
    for name, value in {**workflow.default_inputs, **(caller.inputs if caller else {})}.items():
        with suppress(Unresolved):
            known[name] = value_of(value, {"matrix": leg})
    return known


def _merit(choice: Choice) -> tuple[object, ...]:
    workflow, job = choice.workflow, choice.job
    names = f"{workflow.path.rpartition('/')[2]} {job.id} {EXPRESSION.sub('', job.name)}".lower()
    machine = " ".join(render(label, choice.literals).text for label in leg_values(job.raw.get("runs-on")))
    return (
        choice.test_step is not None,
        bool({"push", "pull_request", "workflow_call"} & set(workflow.events)),
        not _SPECIAL_JOBS.search(names),
        -(*_PLAIN_JOBS, job.id.lower()).index(job.id.lower()),
        bool(re.search(r"test|unit", job.id.lower())),
        bool(re.search(r"\b(?:ci|tests?|build|main)\b", names)),
        "ubuntu" in machine and "arm" not in machine,
        *_plainness(choice.leg),
    )


def _plainness(leg: Leg) -> tuple[object, ...]:
    """No special case, no extra option, and then the newest versions."""
    text = " ".join(leg_values(leg)).lower()
    flagged = any(value is True and re.search("experimental|allow|fail", key) for key, value in leg.items())
    numbers = [int(number) for number in re.findall(r"\d{1,9}", re.sub(r"ubuntu\S*", "", text))]
    special = flagged or bool(_SPECIAL_VALUES.search(text)) or bool(re.search("windows|macos", text))
    return (not special, -len(leg), "stable" in text, numbers)


def _terms(condition: str) -> list[str]:
    """What `&&` joins, if nothing binds more loosely."""
    terms = [term.strip() for term in condition.split("&&")]
    whole = all(term.count("(") == term.count(")") and term.count("'") % 2 == 0 for term in terms)
    return terms if whole and "||" not in re.sub(r"\([^()]*\)", "", condition) else [condition]
