"""Java, Kotlin, C# and PHP: the languages in which a file declares its package."""

from collections.abc import Iterator

from agent.index.catalog import Catalog, group, nearest
from agent.index.facts import Import
from agent.index.languages.base import IndexedLanguage, PackageMembers, included_file

_SUFFIXES = (".java", ".kt", ".cs", ".php")


def resolve(catalog: Catalog, path: str, imported: Import) -> list[str]:
    """The import names a whole package, or one of its members, or something inside a member."""
    packages = catalog.table(_packages)
    name = _dotted(imported.module)
    if whole := packages[name].used_by(path):
        return whole
    while name:
        name, _, member = name.rpartition(".")
        if found := packages[name].by_name.get(member):
            return nearest(path, found)
    return []


def same_package(catalog: Catalog, path: str) -> list[str]:
    return catalog.table(_packages)[_dotted(catalog.parsed(path).package)].used_by(path)


def enclosing_packages(catalog: Catalog, path: str) -> list[str]:
    parts = catalog.parsed(path).package.split(".")
    names = (".".join(parts[:depth]) for depth in range(len(parts), 0, -1))
    return [used for name in names for used in catalog.table(_packages)[name].used_by(path)]


def _dotted(name: str) -> str:
    return name.replace("\\", ".").strip(".")


def _packages(catalog: Catalog) -> PackageMembers:
    paths = (path for path, facts in catalog.files.items() if facts.names and path.endswith(_SUFFIXES))
    return PackageMembers(catalog, group((_dotted(catalog.files[path].package), path) for path in paths))


_JAVA_QUERY = """
(class_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @interface
(annotation_type_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @constructor
(field_declaration (modifiers "static") declarator: (variable_declarator name: (_) @name)) @variable
(package_declaration [(identifier) (scoped_identifier)] @package)
(import_declaration [(identifier) (scoped_identifier)] @import)
"""

JAVA = IndexedLanguage(_JAVA_QUERY, resolve, same_package)


_KOTLIN_QUERY = """
(class_declaration "interface" name: (_) @name) @interface
(class_declaration name: (_) @name) @class
(object_declaration name: (_) @name) @class
(function_declaration name: (_) @name) @function
(type_alias type: (identifier) @name) @type
(source_file (property_declaration (variable_declaration (identifier) @name)) @variable)
(package_header (qualified_identifier) @package)
(import (qualified_identifier) @import)
"""

KOTLIN = IndexedLanguage(_KOTLIN_QUERY, resolve, same_package)


_CSHARP_QUERY = """
(class_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(struct_declaration name: (_) @name) @struct
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(delegate_declaration name: (_) @name) @type
(method_declaration name: (_) @name) @function
(local_function_statement name: (_) @name) @function
(constructor_declaration name: (_) @name) @constructor
(property_declaration name: (_) @name) @property
(namespace_declaration name: (_) @package)
(file_scoped_namespace_declaration name: (_) @package)
(using_directive [(identifier) (qualified_name)] @import . ";")
"""

CSHARP = IndexedLanguage(_CSHARP_QUERY, resolve, enclosing_packages)


_PHP_QUERY = """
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


def _split_php(statement: str) -> Iterator[Import]:
    """`use A\\{B, C as D};` gives `A\\B` and `A\\C`. Anything else is an included file."""
    if not statement.startswith("use "):
        yield Import(statement)
        return
    prefix, _, names = statement.removeprefix("use ").rstrip("}; ").rpartition("{")
    for name in names.split(","):
        if words := (prefix + name.strip()).partition(" as ")[0].split():
            yield Import(words[-1])


def _resolve_php(catalog: Catalog, path: str, imported: Import) -> list[str]:
    if imported.module.endswith(".php"):
        return included_file(catalog, path, imported.module.lstrip("/"))
    return resolve(catalog, path, imported)


PHP = IndexedLanguage(_PHP_QUERY, _resolve_php, same_package, _split_php)
