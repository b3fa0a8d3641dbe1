"""The HTTP headers into which a stateless MCP request mirrors its body, so that gateways can route it."""

import base64
import re
from collections.abc import Iterator

from agent.extensions.mcp.client import Json

_MARK = "x-mcp-header"
_TOKEN = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_PLAIN = re.compile(r"(?!=\?base64\?.*\?=$)[!-~]([ -~]*[!-~])?")


def request_headers(message: Json, input_schema: Json) -> dict[str, str]:
    params = message["params"]
    values = {"Mcp-Method": message["method"], "Mcp-Name": params.get("name")}
    for path, marked in _marked(input_schema):
        value = params.get("arguments")
        for key in path:
            value = value.get(key) if isinstance(value, dict) else None
        values[f"Mcp-Param-{marked[_MARK]}"] = str(value).lower() if isinstance(value, bool) else value
    return {name: _encoded(str(value)) for name, value in values.items() if value is not None}


def has_valid_marks(input_schema: Json) -> bool:
    """Tell whether each marked parameter can be a header. The protocol has a client drop any other tool."""
    marked = [each for _, each in _marked(input_schema)]
    names = {name.lower() for each in marked if isinstance(name := each[_MARK], str) and _TOKEN.fullmatch(name)}
    is_primitive = all(each.get("type") in ("string", "integer", "boolean") for each in marked)
    return is_primitive and len(names) == len(marked) == _count_marks(input_schema)


def _marked(schema: Json, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Json]]:
    properties = schema.get("properties")
    for name, inner in properties.items() if isinstance(properties, dict) else ():
        if isinstance(inner, dict):
            if _MARK in inner:
                yield (*path, name), inner
            yield from _marked(inner, (*path, name))


def _count_marks(value: object) -> int:
    if isinstance(value, dict):
        return (_MARK in value) + sum(map(_count_marks, value.values()))
    return sum(map(_count_marks, value)) if isinstance(value, list) else 0


def _encoded(text: str) -> str:
    return text if _PLAIN.fullmatch(text) else f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="
