"""Writes the manual's page of settings: `python -m agent.config.reference > docs/settings.md`."""

import json
from collections.abc import Iterator
from typing import Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from agent.config.load import sections_in
from agent.config.settings import Settings

_INTRODUCTION = """\
<!-- Written by `python -m agent.config.reference > docs/settings.md`. Change the source, not this file. -->
# Settings

Darner needs none. To change one, put it in `.github/darner.yml`:

```yaml
version: 1
test_command: pytest --junitxml={junit} {tests}
max_cost_usd: 5
```

- The file is read from the default branch, never from the change under repair.
- An Action input of the same name overrides a key. So does `--set KEY=VALUE` on the command line.
- A wrong key or value is reported with its line and the nearest right one.
- `version` is the file's format. It is 1, and may be left out.
- Below, `a.b` is the key `b` inside `a`, or inside each of its entries."""

# By the module that defines the keys, in the order of the page.
_TOPICS = {
    "testing": "Tests",
    "models": "Models and limits",
    "agent": "The agent",
    "proof": "Proof",
    "gates": "Gates",
    "sandbox": "The sandbox",
    "github": "GitHub",
    "red_ci": "Red CI",
    "index": "Finding code",
    "trace": "Telemetry",
    "extensions": "Extensions",
}


def reference() -> str:
    groups = {each.__module__.rpartition(".")[2]: each for each in Settings.__bases__ if issubclass(each, BaseModel)}
    parts = [_INTRODUCTION]
    for name in dict.fromkeys([*_TOPICS, *groups]):
        table = "\n".join(["| Key | Default | Meaning |", "|---|---|---|", *_rows(groups[name])])
        parts.append(f"## {_TOPICS.get(name, name.capitalize())}\n\n{table}")
    return "\n\n".join(parts) + "\n"


def _rows(section: type[BaseModel], prefix: str = "") -> Iterator[str]:
    for name, field in section.model_fields.items():
        key = prefix + (field.alias or name)
        cells = (cell.replace("|", r"\|") for cell in (f"`{key}`", _default(field), _meaning(field)))
        yield f"| {' | '.join(cells)} |"
        for inner in sections_in(field.annotation):
            yield from _rows(inner, f"{key}.")


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if isinstance(value, BaseModel) or value in (None, "", [], (), {}):
        return ""
    plain = to_jsonable_python(value)
    return f"`{plain if isinstance(plain, str) else json.dumps(plain)}`"


def _meaning(field: FieldInfo) -> str:
    text = " ".join((field.description or "").split())
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    if any(f"`{choice}`" not in text for choice in choices):
        text += f" One of {', '.join(f'`{choice}`' for choice in choices)}."
    return text.strip()


if __name__ == "__main__":
    print(reference(), end="")
