"""Finds which of the repository's functions a run goes through, in Python and in Node.js.

A failed assertion's traceback names only the test, though the wrong value was made elsewhere.
"""

import json
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from importlib import resources
from urllib.parse import unquote

from agent.errors import BadInput
from agent.index.facts import Symbol
from agent.tools.working_copy import WorkingCopy
from gates.paths import is_test_code

MAX_FUNCTIONS = 25
_MAX_RECORDS = 20


def functions_called(working_copy: WorkingCopy, run: Callable[[Mapping[str, str]], object]) -> list[Symbol]:
    """Call `run` with the variables that turn recording on. Python's functions come in the order of their last call."""
    copy, name = working_copy.copy, f"calls-{secrets.token_hex(4)}"
    folder = f"{copy.exchange_path}/{name}"
    recorder = resources.files("agent.tools").joinpath("call_recorder.py")
    copy.exchange.write(f"{name}/sitecustomize.py", recorder.read_bytes())
    path = ":".join(filter(None, [folder, copy.environment().get("PYTHONPATH")]))
    run({"PYTHONPATH": path, "DARNER_CALLS_ROOT": copy.path, "DARNER_CALLS_FOLDER": folder, "NODE_V8_COVERAGE": folder})
    found: list[Symbol] = []
    for pattern, read in (("*.calls", _python_calls), ("*.json", _node_calls)):
        for record in copy.exchange.glob(f"{name}/{pattern}")[:_MAX_RECORDS]:
            # The code that ran could have written anything there.
            with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError, OSError, BadInput):
                for file, function, line in read(copy.exchange.read(record).decode(errors="replace")):
                    found += _symbols(working_copy, file.removeprefix(f"{copy.path}/"), function, line)
    return list(dict.fromkeys(found))


def describe_calls(functions: list[Symbol]) -> str:
    if not functions:
        return ""
    last = f", of which these are the last {MAX_FUNCTIONS}" if len(functions) > MAX_FUNCTIONS else ""
    rows = (
        f"{each.path}:{each.first_line}-{each.last_line}\t{each.qualified_name}" for each in functions[-MAX_FUNCTIONS:]
    )
    return "\n".join([f"\n\nFunctions of the repository that it went through{last}:", *rows])


def _python_calls(text: str) -> Iterator[tuple[str, str, int | None]]:
    for row in text.splitlines():
        file, function, line = row.split("\t")
        yield file, function, int(line)


def _node_calls(text: str) -> Iterator[tuple[str, str, int | None]]:
    """Yield no lines, since V8's offsets are those of the code as it was compiled."""
    for script in json.loads(text)["result"]:
        for function in script["functions"]:
            if function["functionName"] and function["ranges"][0]["count"]:
                yield unquote(script["url"].removeprefix("file://")), function["functionName"].rpartition(".")[2], None


def _symbols(working_copy: WorkingCopy, path: str, function: str, line: int | None) -> list[Symbol]:
    if path.startswith(("/", "node:")) or "node_modules/" in path or is_test_code(path):
        return []
    namesakes = [each for each in working_copy.index.outline(path) if each.name == function]
    return [each for each in namesakes if line is None or each.first_line <= line <= each.last_line][-1:]
