"""SWE-bench: records in, and predictions out."""

import json
import re
from typing import Annotated

from pydantic import AliasChoices, BeforeValidator, Field

from agent.domain.record import Record
from agent.evals.storage import Row
from agent.evals.task import EvalTask
from gates.paths import is_test_file

_PATCHED_PATH = re.compile(r"^\+\+\+ b/(.+?)\t?$", re.MULTILINE)

# The published data holds each list as a string of JSON.
_Names = Annotated[list[str], BeforeValidator(lambda value: json.loads(value) if isinstance(value, str) else value)]


class _Instance(Record):
    instance_id: str = Field(validation_alias=AliasChoices("instance_id", "id"))
    problem_statement: str = Field(validation_alias=AliasChoices("problem_statement", "issue"))
    repo: str | None = None
    base_commit: str | None = None
    patch: str = ""
    test_patch: str = ""
    fail_to_pass: _Names = Field(default=[], validation_alias=AliasChoices("FAIL_TO_PASS", "fail_to_pass"))
    pass_to_pass: _Names = Field(default=[], validation_alias=AliasChoices("PASS_TO_PASS", "pass_to_pass"))
    test_command: str | None = None


def read(row: Row) -> EvalTask:
    """Make a task of one record, without `hints_text`: that is the discussion that led to the fix."""
    record = _Instance.model_validate(row)
    named = [name.partition("::")[0] for name in record.fail_to_pass + record.pass_to_pass if ".py::" in name]
    files = [*filter(is_test_file, _PATCHED_PATH.findall(record.test_patch)), *named]
    return EvalTask(
        id=record.instance_id,
        source="swe-bench",
        statement=record.problem_statement,
        base=record.base_commit,
        repository=record.repo,
        patch=record.patch.encode(),
        test_patch=record.test_patch.encode(),
        fail_to_pass=record.fail_to_pass,
        pass_to_pass=record.pass_to_pass,
        grade_command=record.test_command,
        test_files=[] if record.test_command else list(dict.fromkeys(files)),
    )


def prediction(task_id: str, solver: str, patch: bytes) -> Row:
    """Make a record for the official harness, which uses the solver's name for a folder."""
    name = re.sub(r"[^\w.-]", "-", f"darner-{solver}")
    return {"instance_id": task_id, "model_name_or_path": name, "model_patch": patch.decode(errors="replace")}
