import sys
from posixpath import dirname, join

from agent.index.catalog import Catalog, group, nearest
from agent.index.facts import Import
from agent.index.languages.base import IndexedLanguage, ancestors

_QUERY = """
(class_definition name: (identifier) @name) @class
(function_definition name: (identifier) @name) @function
(module (expression_statement (assignment left: (identifier) @name) @variable))
(import_statement name: [(dotted_name) @import (aliased_import name: (dotted_name) @import)])
(import_from_statement module_name: (_) @import
  [(dotted_name) @imported (aliased_import name: (dotted_name) @imported) (wildcard_import) @imported])
"""


def find_module(catalog: Catalog, path: str, module: str) -> list[str]:
    """The file of a module, as the file at `path` would import it."""
    relative = module.lstrip(".")
    if level := len(module) - len(relative):
        folders = ancestors(path)
        stem = join(folders[level - 1], *relative.split(".")).rstrip("/") if level <= len(folders) else ".."
        names = (join(stem, "__init__.py"), f"{stem}.py", f"{stem}.pyi", f"{stem}.pyx")
        return [name for name in names if name in catalog.files][:1]
    candidates = catalog.table(_modules).get(module, [])
    if module.partition(".")[0] in sys.stdlib_module_names:
        return [candidate for candidate in candidates if dirname(candidate) in ("", dirname(path))][:1]
    return nearest(path, candidates)


def _resolve(catalog: Catalog, path: str, imported: Import) -> list[str]:
    module, name = imported
    submodule = module + name if module.endswith(".") else f"{module}.{name}"
    return (find_module(catalog, path, submodule) if name else []) or find_module(catalog, path, module)


def _modules(catalog: Catalog) -> dict[str, list[str]]:
    """Any folder that is not itself a package may be on the import path: `src`, or each project of a monorepo."""
    pairs = []
    for path in catalog.files:
        stem, _, suffix = path.rpartition(".")
        if suffix not in ("py", "pyx"):
            continue
        parts = stem.removesuffix("/__init__").split("/")
        for start in range(len(parts)):
            if not start or "/".join((*parts[:start], "__init__.py")) not in catalog.files:
                pairs.append((".".join(parts[start:]), path))
    return group(pairs)


PYTHON = IndexedLanguage(_QUERY, _resolve)
