"""MBPP, whole or sanitized: a sentence and a few assertions."""

from pydantic import AliasChoices, Field

from agent.domain.record import Record
from agent.evals.formats.exercise import SOLUTION, exercise
from agent.evals.storage import Row
from agent.evals.task import EvalTask


class _MbppProblem(Record):
    task_id: int | str
    text: str = Field(validation_alias=AliasChoices("text", "prompt"))
    code: str = ""
    test_list: list[str] = Field(min_length=1)
    test_setup_code: str = ""
    test_imports: list[str] = []


def read(row: Row) -> EvalTask:
    """Make a task of one record.

    The sentence does not name the function, so the first assertion is shown. The others are hidden.
    """
    problem = _MbppProblem.model_validate(row)
    setup = [*problem.test_imports, *filter(None, [problem.test_setup_code])]
    example = "\n".join([*setup, problem.test_list[0]])
    return exercise(
        f"MBPP/{problem.task_id}" if str(problem.task_id).isdecimal() else str(problem.task_id),
        "mbpp",
        f"{problem.text}\n\nPut it in {SOLUTION}. For example, this must hold:\n\n```python\n{example}\n```",
        stub="",
        solution=problem.code,
        checks="\n".join([*setup, *problem.test_list]),
    )
