"""Lists what users can depend on. To record a release: `python tests/compat/surface.py`, with that commit installed."""

import argparse
import ast
import importlib
import inspect
import json
from pathlib import Path

from pydantic import TypeAdapter
from ruamel.yaml import YAML

import agent

ROOT = Path(agent.__file__).parents[1]
STORED = {
    "settings": "agent.config.settings:Settings",
    "result": "agent.domain.result:Result",
    "checkpoint": "agent.pipeline.checkpoint:Checkpoint",
    "journal": "agent.journal.events:Entry",
    "suite": "agent.evals.task:EvalTask",
    "marker": "agent.publish.marker:Marker",
    "session": "agent.cli.terminal.session:Session",
    "evaluation": "agent.evals.folder:Manifest",
    "grade": "agent.evals.grade:Grade",
}


def find(name):
    module, attribute = name.split(":")
    return getattr(importlib.import_module(module), attribute)


def commands():
    for name in find("agent.cli.commands:COMMANDS"):
        parser = argparse.ArgumentParser()
        find(f"agent.cli.{name}:configure")(parser)
        yield from _arguments(name, parser)


def _arguments(command, parser):
    yield command
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                yield from _arguments(f"{command} {name}", inner)
            continue
        for flag in action.option_strings or [f"<{action.dest}>"]:
            yield f"{command} {flag}"
            yield from (f"{command} {flag}={choice}" for choice in action.choices or ())


def action():
    manifest = YAML(typ="safe").load(ROOT / "action.yml")
    yield from (f"{part} {name}" for part in ("inputs", "outputs") for name in manifest[part])
    yield from (f"mode {name}" for name in find("agent.action.main:MODES"))


def fields():
    for name, model in STORED.items():
        schema = TypeAdapter(find(model)).json_schema()
        yield from _schema_paths(name, schema, schema.get("$defs", {}), ())


def _schema_paths(path, schema, definitions, within):
    if (reference := schema.get("$ref")) and reference not in within:
        yield from _schema_paths(path, definitions[reference.split("/")[-1]], definitions, (*within, reference))
    yield from (f"{path}={value}" for value in schema.get("enum", [schema["const"]] if "const" in schema else []))
    for name, inner in schema.get("properties", {}).items():
        yield f"{path}.{name}"
        yield from _schema_paths(f"{path}.{name}", inner, definitions, within)
    nested = [
        *schema.get("anyOf", []),
        *schema.get("oneOf", []),
        schema.get("items"),
        schema.get("additionalProperties"),
    ]
    for inner in nested:
        if isinstance(inner, dict):
            yield from _schema_paths(path, inner, definitions, within)


def tools():
    for module in _modules():
        importlib.import_module(module)
    pending = [find("agent.tools.tool:Tool")]
    while pending:
        tool = pending.pop()
        pending += tool.__subclasses__()
        if isinstance(name := getattr(tool, "name", None), str):
            yield name
            yield from (f"{name}({field})" for field in tool.model_fields)


def _modules():
    paths = sorted([*ROOT.glob("agent/**/*.py"), *ROOT.glob("gates/**/*.py")])
    # Reporters run in the sandbox, and are not imported by Darner.
    wanted = [path for path in paths if not path.stem.startswith("__") and "reporters" not in path.parts]
    return {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in wanted}


def python_names():
    """For each module, its public names and members, each with its parameters if it is called."""
    names = {}
    for module, path in _modules().items():
        found = names[module] = {}
        for name, node in _definitions(ast.parse(path.read_bytes())):
            value = find(f"{module}:{name}")
            found[name] = parameters(value) if isinstance(node, ast.ClassDef | ast.FunctionDef) else None
            if isinstance(node, ast.ClassDef):
                found |= {
                    f"{name}.{member}": parameters(getattr(value, member, None)) for member, _ in _definitions(node)
                }
    return names


def _definitions(scope):
    for node in scope.body:
        targets = getattr(node, "targets", [getattr(node, "target", None)])
        names = [getattr(node, "name", None), *(getattr(target, "id", None) for target in targets)]
        yield from ((name, node) for name in names if name and not name.startswith("_"))


def parameters(value):
    """Spell a signature as "a b= * c": `=` marks a default, `*` the keywords. None for what is not ours to call."""
    if not getattr(value, "__module__", "").startswith(("agent.", "gates.")) or not inspect.isroutine(value):
        is_plain_class = (
            inspect.isclass(value) and "__members__" not in dir(value) and not hasattr(value, "model_fields")
        )
        if not (is_plain_class and not getattr(value, "_is_protocol", False)):
            return None
    try:
        given = inspect.signature(value).parameters.values()
    except ValueError:
        return None
    words = {kind: [] for kind in ("positional", "keyword")}
    for each in given:
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD) and each.name != "self" and each.name[0] != "_":
            kind = "keyword" if each.kind is each.KEYWORD_ONLY else "positional"
            words[kind].append(each.name + ("" if each.default is each.empty else "="))
    return " ".join([*words["positional"], *(["*"] if words["keyword"] else []), *words["keyword"]])


PARTS = {"commands": commands, "action": action, "fields": fields, "tools": tools}

if __name__ == "__main__":
    folder = Path(__file__).with_name("released")
    for part, listing in PARTS.items():
        (folder / f"{part}.txt").write_text("".join(f"{line}\n" for line in sorted(set(listing()))))
    rows = [f"{json.dumps(module)}: {json.dumps(names)}" for module, names in python_names().items()]
    (folder / "python.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")
