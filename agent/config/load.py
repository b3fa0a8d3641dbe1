"""The settings file and its overrides become `Settings`, or one message that lists every mistake."""

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from agent.config.settings import Settings
from agent.config.yamlfile import line_of, plain, read_yaml
from agent.errors import BadInput, BadSettings

SETTINGS_PATH = ".github/darner.yml"


def load_settings(text: bytes | None, overrides: Mapping[str, object] = {}, *, source: str = SETTINGS_PATH) -> Settings:
    """Validate the settings file's text, with overrides applied.

    Overrides come from inputs and flags, so a string among them is read as whatever its key holds.
    """
    document = _parse(text or b"", source) or {}
    if not isinstance(document, Mapping):
        raise BadSettings(f"{source} must hold `key: value` lines, such as `max_turns: 50`.")
    # A key with nothing after it keeps its default.
    values = {key: value for key, value in plain(document).items() if value is not None or key not in _keys(())}
    if values.get("sandbox") == "none":
        where = _where(["sandbox"], document, {}, source)
        raise BadSettings(f"{where}: only a person at a terminal may switch the sandbox off, with `--sandbox none`.")
    values |= {key: _typed(key, value) for key, value in overrides.items()}
    if re.fullmatch(r"v?1(\.0)?", str(values.get("version"))):
        values["version"] = 1
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        lines = [f"{_where(each['loc'], document, overrides, source)}: {_mistake(each)}" for each in error.errors()]
        raise BadSettings("\n".join(dict.fromkeys(lines))) from error


def _parse(data: bytes, source: str) -> Any:
    try:
        return read_yaml(data, source)
    except BadInput as error:
        raise BadSettings(str(error)) from error


def _typed(key: str, value: object) -> object:
    field = Settings.model_fields.get(key)
    if field is None or not isinstance(value, str):
        return value
    shapes = {get_origin(kind) or kind for kind in _alternatives(field.annotation)}
    if shapes & {list, tuple} and not (dict in shapes and ":" in value):
        if value.lstrip().startswith(("[", "- ")):
            return plain(_parse(value.encode(), f"`{key}`"))
        return [item.strip() for item in re.split(r"[\n,]", value) if item.strip()]
    if dict in shapes or any(_is_section(shape) for shape in shapes):
        return plain(_parse(value.encode(), f"`{key}`"))
    return int(value) if value.isdecimal() and shapes == {Literal} else value


def _alternatives(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _is_section(annotation: Any) -> bool:
    return get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, BaseModel)


def sections_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if _is_section(annotation):
        yield annotation
    for inner in get_args(annotation):
        yield from sections_in(inner)


def _keys(location: Sequence[str | int]) -> list[str]:
    """List the keys that the section at `location` may have."""
    section: type[BaseModel] = Settings
    for part in location:
        if field := section.model_fields.get(str(part)):
            section = next(sections_in(field.annotation), section)
    return [field.alias or name for name, field in section.model_fields.items()]


def _where(location: Sequence[str | int], document: Any, overrides: Mapping[str, object], source: str) -> str:
    if not location:
        return "Settings"
    if location[0] in overrides:
        return "An input or flag"
    line = line_of(document, location)
    return f"{source}, line {line}" if line else source


def _mistake(error: ErrorDetails) -> str:
    location, given = error["loc"], error["input"]
    key = ".".join(map(str, location))
    if error["type"] == "extra_forbidden":
        return f"unknown key `{key}`.{_nearest(str(location[-1]), _keys(location[:-1]))}"
    if error["type"] == "missing":
        return f"`{key}` is missing."
    if location == ("version",):
        return f"`version: {given}` is a format that this Darner does not know. Upgrade Darner, or use `version: 1`."
    if error["type"] == "value_error":
        reason = error["msg"].removeprefix("Value error, ").rstrip(".")
        return f"`{key}`: {reason}." if key else f"{reason}."
    choices = re.findall(r"'([^']*)'", str(error.get("ctx", {}).get("expected", "")))
    demand = re.sub(r" or instance of \w+|, unable to .*", "", error["msg"].removeprefix("Input "))
    return f"`{key}` {demand}, but is {given!r:.60}.{_nearest(str(given), choices)}"


def _nearest(wrong: str, right: Sequence[str]) -> str:
    matches = difflib.get_close_matches(wrong.lower(), right, n=1, cutoff=0.4)
    return f" Did you mean `{matches[0]}`?" if matches else ""
