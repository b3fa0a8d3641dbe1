"""JavaScript and TypeScript."""

import re
from posixpath import join, normpath

from agent.index.catalog import Catalog
from agent.index.facts import Import
from agent.index.languages.base import IndexedLanguage, beside
from agent.index.languages.node_projects import NodeProjects

_SHARED = """
(class_declaration name: (_) @name) @class
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @function
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) @function
(pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @function
(assignment_expression left: (member_expression property: (_) @name)
  right: [(arrow_function) (function_expression)]) @function
(export_statement (lexical_declaration (variable_declarator name: (identifier) @name) @variable))
(program (lexical_declaration
  (variable_declarator name: (identifier) @name value: [(object) (array) (string) (number) (regex)]) @variable))
(import_statement source: (string) @import)
(import_statement (import_clause (named_imports (import_specifier name: (_) @imported))) source: (string) @import)
(export_statement source: (string) @import)
(export_statement "*" @imported source: (string) @import)
(export_statement (export_clause (export_specifier name: (_) @imported)) source: (string) @import)
(call_expression function: [(identifier) (import)] @_call arguments: (arguments . (string) @import)
  (#any-of? @_call "require" "import"))
"""
_JAVASCRIPT = "(field_definition property: (_) @name value: (arrow_function)) @function"
_TYPESCRIPT = """
(public_field_definition name: (_) @name value: (arrow_function)) @function
(abstract_class_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(type_alias_declaration name: (_) @name) @type
(function_signature name: (_) @name) @function
(method_signature name: (_) @name) @function
(abstract_method_signature name: (_) @name) @function
"""
_SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts", ".vue", ".svelte", ".json")
# TypeScript names a module by the suffix that it will have once compiled.
_COMPILED = re.compile(r"\.[cm]?jsx?$|\.d\.ts$")
_BUILD_FOLDER = re.compile(r"(?<![^/])(?:dist|build|lib|out)/(?:(?:esm|cjs|types)/)?(?=[^/]*$)")


def _resolve(catalog: Catalog, path: str, imported: Import) -> list[str]:
    module = imported.module.partition("?")[0]
    targets = [beside(path, module)] if module.startswith(".") else catalog.table(NodeProjects).targets(path, module)
    for target in targets:
        for place in (target, _BUILD_FOLDER.sub("src/", target)):
            if found := _file_at(catalog, place):
                return [found]
    return []


def _file_at(catalog: Catalog, target: str) -> str | None:
    if target in catalog.files:
        return target
    stem = _COMPILED.sub("", target)
    stems = (stem, normpath(join(stem, "index")))
    return next((start + suffix for start in stems for suffix in _SUFFIXES if start + suffix in catalog.files), None)


JAVASCRIPT = IndexedLanguage(_JAVASCRIPT + _SHARED, _resolve)
TYPESCRIPT = IndexedLanguage(_TYPESCRIPT + _SHARED, _resolve)
