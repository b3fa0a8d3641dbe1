"""HumanEval: a signature with its docstring, and a `check` function."""

from agent.domain.record import Record
from agent.evals.formats.exercise import SOLUTION, exercise
from agent.evals.storage import Row
from agent.evals.task import EvalTask


class _HumanEvalProblem(Record):
    task_id: str
    prompt: str
    entry_point: str
    canonical_solution: str = ""
    test: str


def read(row: Row) -> EvalTask:
    problem = _HumanEvalProblem.model_validate(row)
    return exercise(
        problem.task_id,
        "humaneval",
        f"Implement `{problem.entry_point}`\n\nIt is in {SOLUTION}, and its docstring says what it must do.",
        stub=problem.prompt,
        solution=problem.prompt + problem.canonical_solution,
        checks=f"{problem.test}\ncheck({problem.entry_point})\n",
    )
