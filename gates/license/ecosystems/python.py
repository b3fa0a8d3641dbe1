"""Reads Python's manifests and lock files."""

import ast
import configparser
import json
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement

from gates.license.dependency import Dependency

_OWN_INDEX = re.compile(r"^\s*(-i|-f|--(extra-)?index-url|--find-links)\b", re.MULTILINE)
_SETUP_KEYS = ("install_requires", "extras_require", "setup_requires", "tests_require")


def requirements(text: str) -> Iterator[Dependency]:
    lines = [re.split(r"(?:^|\s)(?:#|--hash)", line)[0] for line in text.replace("\\\n", " ").splitlines()]
    yield from _parsed(lines, from_registry=not _OWN_INDEX.search(text))
    for address, name in re.findall(r"^(?:-e\s+)?(\w+(?:\+\w+)?://\S+)#egg=([\w.-]+)", text, re.MULTILINE):
        yield Dependency("python", name, from_registry=False, source=address)


def pyproject(text: str) -> Iterator[Dependency]:
    document = tomllib.loads(text)
    project, tool = document.get("project", {}), document.get("tool", {})
    uv, poetry = tool.get("uv", {}), tool.get("poetry", {})
    lists = [
        project.get("dependencies", []),
        document.get("build-system", {}).get("requires", []),
        uv.get("dev-dependencies", []),
        *project.get("optional-dependencies", {}).values(),
        *document.get("dependency-groups", {}).values(),
        *tool.get("pdm", {}).get("dev-dependencies", {}).values(),
    ]
    sources = {Dependency("python", name).package: source for name, source in uv.get("sources", {}).items()}
    sources[Dependency("python", project.get("name", "")).package] = {"workspace": True}
    own_index = bool(uv.get("index") or poetry.get("source"))
    for dependency in _parsed((line for lines in lists for line in lines), from_registry=not own_index):
        if dependency.package not in sources:
            yield dependency
        elif not {"workspace", "path"} & set(map(str, sources[dependency.package])):
            yield Dependency("python", dependency.name, from_registry=False, source=str(sources[dependency.package]))
    groups = [group.get("dependencies", {}) for group in poetry.get("group", {}).values()]
    for table in (poetry.get("dependencies", {}), poetry.get("dev-dependencies", {}), *groups):
        yield from _table(table, from_registry=not own_index)


def setup_py(text: str) -> Iterator[Dependency]:
    """Reads the literals given to `setup()`, directly or through a variable."""
    nodes = list(ast.walk(ast.parse(text)))
    variables = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
    for node in nodes:
        if isinstance(node, ast.keyword) and node.arg in _SETUP_KEYS:
            value = variables.get(ast.unparse(node.value), node.value)
            for listed in value.values if isinstance(value, ast.Dict) else [value]:
                items = listed.elts if isinstance(listed, ast.List | ast.Tuple) else []
                yield from _parsed(item.value for item in items if isinstance(item, ast.Constant))


def setup_cfg(text: str) -> Iterator[Dependency]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(error.message) from error
    values = [parser.get("options", key, fallback="") for key in _SETUP_KEYS]
    if parser.has_section("options.extras_require"):
        values += parser["options.extras_require"].values()
    return _parsed("\n".join(values).splitlines())


def pipfile(text: str) -> Iterator[Dependency]:
    document = tomllib.loads(text)
    return _table(document.get("packages", {}) | document.get("dev-packages", {}))


def pipfile_lock(text: str) -> Iterator[Dependency]:
    document = json.loads(text)
    return _table(document.get("default", {}) | document.get("develop", {}))


def toml_lock(text: str) -> Iterator[Dependency]:
    """Read the lock files of uv, Poetry and PDM, and `pylock.toml`."""
    document = tomllib.loads(text)
    for package in document.get("package", []) + document.get("packages", []):
        source = package.get("source", {})
        marks = {*package, *source, source.get("type")}
        if not marks & {"editable", "virtual", "directory", "path"}:
            from_registry = not marks & {"git", "url", "vcs", "archive"}
            yield Dependency(
                "python",
                package["name"],
                package.get("version"),
                from_registry=from_registry,
                marker=_locked_marker(package),
                source="" if from_registry else str(source),
            )


def _locked_marker(package: Mapping[str, Any]) -> str:
    """Read where a locked version applies. uv lists alternatives, and Poetry may give one for each group."""
    stated = package.get("resolution-markers") or package.get("markers") or package.get("marker") or []
    choices = [stated] if isinstance(stated, str) else stated.values() if isinstance(stated, dict) else stated
    return " or ".join(f"({choice})" for choice in choices)


def _parsed(lines: Iterable[object], *, from_registry: bool = True) -> Iterator[Dependency]:
    for line in lines:
        try:
            requirement = Requirement(str(line).strip())
        except InvalidRequirement:  # An option, a path or a reference to another list.
            continue
        if requirement.name.endswith((".whl", ".tar.gz", ".zip")):
            continue
        pins = [spec.version for spec in requirement.specifier if spec.operator == "==" and "*" not in spec.version]
        yield Dependency(
            "python",
            requirement.name,
            version=pins[0] if pins else None,
            range="" if pins else str(requirement.specifier),
            from_registry=from_registry and not requirement.url,
            extras=tuple(sorted(requirement.extras)),
            marker=str(requirement.marker or ""),
            source=requirement.url or "",
        )


def _table(table: Mapping[str, Any], *, from_registry: bool = True) -> Iterator[Dependency]:
    """Read Poetry's and Pipenv's `name = "version"` or `name = {version = ...}`."""
    for name, value in table.items():
        details = value if isinstance(value, dict) else {"version": value if isinstance(value, str) else ""}
        if name != "python" and "path" not in details:
            wanted = details.get("version", "")
            exact = re.fullmatch(r"(?:==)?(\d[\w.!+]*)", wanted)
            yield Dependency(
                "python",
                name,
                exact and exact[1],
                "" if exact else wanted,
                from_registry=from_registry and not details.keys() & {"git", "url", "file", "source"},
                extras=tuple(details.get("extras", ())),
                marker=details.get("markers", ""),
                source=str(details) if details.keys() & {"git", "url", "file"} else "",
            )
