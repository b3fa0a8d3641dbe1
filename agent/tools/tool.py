"""A tool is one model: its fields are the arguments, its docstring is what the model reads, and `run` does the work."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from agent.config.agent import Tier
from agent.llm.model import ToolSpec
from agent.tools.shown import Shown
from agent.tools.working_copy import WorkingCopy


class ToolError(Exception):
    """The call could not be carried out, and the model can do something about it. Any other exception is ours."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"error ({code}): {message}")
        self.code = code
        self.message = message


@dataclass
class ToolContext:
    """What the tools of one conversation work on."""

    working_copy: WorkingCopy
    shown: Shown = field(default_factory=Shown)
    # Puts a question to a read-only explorer.
    explore: Callable[[str], str] | None = None
    # If set, what runs in a throwaway copy also runs on this tree, and the model sees both results.
    old_tree: str | None = None


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)


class Tool(Arguments):
    name: ClassVar[str]
    # None for a tool that touches nothing, such as one that hands in a plan.
    tier: ClassVar[Tier | None] = None
    # A successful call hands control back to the stage.
    ends_work: ClassVar[bool] = False
    # It acts on a throwaway copy, so neither it nor its hooks change the work.
    throwaway: ClassVar[bool] = False

    def run(self, context: ToolContext) -> str:
        return "Received."

    def risk(self, context: ToolContext) -> str | None:
        """Say why a person at a terminal should be asked first, if they should."""
        return None

    @classmethod
    def spec(cls) -> ToolSpec:
        schema = dict(_schema_of(cls))
        schema.pop("description", None)
        return ToolSpec(cls.name, inspect.cleandoc(cls.__doc__ or ""), _compact(schema, schema.pop("$defs", {})))


@cache
def _schema_of(tool: type[Tool]) -> dict[str, Any]:
    return tool.model_json_schema()


def _compact(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Inline references and drop what only costs tokens: titles, empty defaults and `null` alternatives."""
    schema = dict(schema)
    if reference := schema.pop("$ref", None):
        return _compact(definitions[reference.rpartition("/")[2]] | schema, definitions)
    if alternatives := schema.pop("anyOf", None):
        (only,) = (each for each in alternatives if each != {"type": "null"})
        return _compact(only | schema, definitions)
    schema.pop("title", None)
    if not schema.get("default"):
        schema.pop("default", None)
    if "items" in schema:
        schema["items"] = _compact(schema["items"], definitions)
    if "properties" in schema:
        schema["properties"] = {name: _compact(each, definitions) for name, each in schema["properties"].items()}
    return schema
