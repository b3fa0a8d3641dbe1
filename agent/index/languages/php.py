from collections.abc import Iterator

from agent.index.catalog import Catalog
from agent.index.facts import Import
from agent.index.languages import namespaces
from agent.index.languages.base import Language, included_file

_QUERY = """
(class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(trait_declaration name: (_) @name) @trait
(enum_declaration name: (_) @name) @enum
(function_definition name: (_) @name) @function
(method_declaration name: (_) @name) @function
(const_element . (name) @name) @variable
(namespace_definition name: (_) @package)
(namespace_use_declaration) @import
""" + "".join(
    f"({keyword}_expression [(string) @import (encapsed_string) @import (binary_expression right: (_) @import)])"
    for keyword in ("require", "require_once", "include", "include_once")
)


def _split(statement: str) -> Iterator[Import]:
    """`use A\\{B, C as D};` gives `A\\B` and `A\\C`. Anything else is an included file."""
    if not statement.startswith("use "):
        yield Import(statement)
        return
    prefix, _, names = statement.removeprefix("use ").rstrip("}; ").rpartition("{")
    for name in names.split(","):
        if words := (prefix + name.strip()).partition(" as ")[0].split():
            yield Import(words[-1])


def _resolve(catalog: Catalog, path: str, imported: Import) -> list[str]:
    if imported.module.endswith(".php"):
        return included_file(catalog, path, imported.module.lstrip("/"))
    return namespaces.resolve(catalog, path, imported)


PHP = Language(_QUERY, _resolve, namespaces.same_package, _split)
