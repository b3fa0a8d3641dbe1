"""Flattens configuration of any format into dotted keys and text values. A file that does not parse has none."""

import re
import shlex
from collections.abc import Iterator, Mapping
from xml.etree import ElementTree

from gates.manifests import reader_of
from gates.tamper.languages.registry import read_source
from gates.tamper.syntax.node import NOTHING, Node

Entry = tuple[str, str]

# YAML aliases can make a few lines stand for billions of values.
_MAX_ENTRIES = 50_000
_MAX_KEY_LENGTH = 500


def entries_of(path: str, text: str) -> list[Entry]:
    name = path.rpartition("/")[2]
    try:
        return [entry for entry, _ in zip(_read(path, name, text), range(_MAX_ENTRIES), strict=False)]
    except (ValueError, ElementTree.ParseError, RecursionError):
        return []


def _read(path: str, name: str, text: str) -> Iterator[Entry]:
    if name.endswith((".toml", ".ini", ".cfg", ".json", "rc", ".yml", ".yaml")):
        return _flatten(reader_of(name)(text))
    if name.endswith(".xml"):
        return _xml(ElementTree.fromstring(text.strip()), "")
    if name.endswith((".gradle", ".kts")):
        return _gradle(text)
    if name.lower().endswith(("makefile", ".mk", "justfile")):
        return _makefile(text)
    module = read_source(path, text).module
    if name == "noxfile.py":
        return _sessions(module)
    return _code(module, "") if module.parts else iter([("script", text)])


def _flatten(value: object, key: str = "") -> Iterator[Entry]:
    if len(key) > _MAX_KEY_LENGTH:
        return
    if isinstance(value, Mapping):
        for child, item in value.items():
            yield from _flatten(item, f"{key}.{child}".lstrip("."))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            label = f".[{item.get('id', index)}]" if isinstance(item, Mapping) else ""
            yield from _flatten(item, key + label)
    elif value is not None:
        yield key, str(value).lower() if isinstance(value, bool) else str(value)


def _xml(element: ElementTree.Element, key: str) -> Iterator[Entry]:
    """A Maven plugin goes by its artifact id. A profile counts only if it is active by default."""
    tag = element.tag.rpartition("}")[2]
    if tag == "profile" and element.findtext("{*}activation/{*}activeByDefault") != "true":
        return
    key = f"{key}.{element.findtext('{*}artifactId') if tag == 'plugin' else tag}"
    if len(element) == 0:
        yield key, (element.text or "").strip()
    for child in element:
        yield from _xml(child, key)


def _gradle(text: str) -> Iterator[Entry]:
    blocks: list[str] = []
    code = re.sub(r"(?m)(?:^|\s)//.*$|(?s:(?:^|\s)/\*.*?\*/)", "", text)
    for statement, end in re.findall(r"([^{}\n;]*)([{}\n;]|$)", code):
        match = re.match(r"\s*([\w.]+)\s*=?\s*(.*)", statement)
        if match:
            values = re.findall(r"""["']([^"']*)["']""", match[2]) or [match[2].strip("() ")]
            yield from ((".".join([*blocks, match[1]]), value) for value in values)
        if end == "{":
            blocks.append(".".join(re.findall(r"\w+", statement)))
        elif end == "}" and blocks:
            blocks.pop()


def _makefile(text: str) -> Iterator[Entry]:
    text = text.replace("\\\n", " ")
    variables = {"MAKE": "make"} | dict(re.findall(r"(?m)^(\w+)\s*[:?+]?=\s*(.*)$", text))
    yield from (("addopts", value) for value in re.findall(r"(?m)^export PYTEST_ADDOPTS\s*[:?+]?=(.*)", text))
    target = ""
    for written in text.splitlines():
        line = re.sub(r"\$[({](\w+)[)}]", lambda match: variables.get(match[1], match[0]), written)
        if rule := re.match(r"([\w./-]+)\s*:(?!=)([^#]*)", line):
            target = rule[1]
            needs = rule[2].split() if not target.startswith(".") else []
            yield from ((f"target.{target}", f"make {needed}") for needed in ["", *needs])
        elif line[:1].isspace() and target:
            yield f"target.{target}", line.strip().lstrip("@").replace("$$", "$")


def _sessions(module: Node) -> Iterator[Entry]:
    for function in (node for node in module.parts if node.kind == "function"):
        yield f"session.{function.text}", "true"
        for run in (node for node in function.find("call") if node.name == "run"):
            command = shlex.join(argument.string or "$ARGUMENTS" for argument in run.arguments)
            forgives = "1" in (run.keyword("success_codes") or NOTHING).literals
            yield f"session.{function.text}", command + " || true" * forgives


def _code(node: Node, key: str) -> Iterator[Entry]:
    """The literals of a configuration that is a program, under the names and keys that lead to them."""
    if node.kind == "literal":
        yield key.lstrip("."), node.text if node.string is None else node.string
    elif node.kind == "assign":
        yield from _code(node.body, f"{key}.{node.parts[0].name}")
    else:
        label = node.text if node.kind == "keyword" else node.receiver.name if node.name in ("append", "extend") else ""
        for index, part in enumerate(node.parts):
            place = f"[{index}]" if node.kind == "list" and key.endswith(".projects") else label
            yield from _code(part, f"{key}.{place}" if place else key)
