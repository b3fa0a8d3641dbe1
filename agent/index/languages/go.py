import re
from posixpath import dirname, join

from agent.index.catalog import Catalog, group
from agent.index.facts import Import
from agent.index.languages.base import IndexedLanguage, PackageMembers

_QUERY = """
(function_declaration name: (_) @name) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: [
    (type_identifier) @owner (generic_type type: (_) @owner)
    (pointer_type [(type_identifier) @owner (generic_type type: (_) @owner)])]))
  name: (_) @name) @function
(type_spec name: (_) @name type: (struct_type)) @struct
(type_spec name: (_) @name type: (interface_type)) @interface
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(method_elem name: (_) @name) @function
(source_file (const_declaration (const_spec name: (identifier) @name) @variable))
(source_file (var_declaration [(var_spec name: (identifier) @name) @variable
  (var_spec_list (var_spec name: (identifier) @name) @variable)]))
(import_spec path: (_) @import)
"""
_MODULE = re.compile(r'^module\s+"?([^\s"]+)', re.MULTILINE)


def _resolve(catalog: Catalog, path: str, imported: Import) -> list[str]:
    for module, folder in catalog.table(_modules):
        if f"{imported.module}/".startswith(f"{module}/"):
            package = join(folder, imported.module[len(module) + 1 :]).rstrip("/")
            return _without_tests(catalog.table(_packages)[package].used_by(path))
    return []


def _implied(catalog: Catalog, path: str) -> list[str]:
    used = catalog.table(_packages)[dirname(path)].used_by(path)
    return used if path.endswith("_test.go") else _without_tests(used)


def _without_tests(paths: list[str]) -> list[str]:
    return [path for path in paths if not path.endswith("_test.go")]


def _modules(catalog: Catalog) -> list[tuple[str, str]]:
    """Each module's name and folder. Longer names go first, since modules nest."""
    matches = ((_MODULE.search(catalog.text(path)), dirname(path)) for path in catalog.by_name.get("go.mod", ()))
    return sorted(((match[1], folder) for match, folder in matches if match), key=lambda module: -len(module[0]))


def _packages(catalog: Catalog) -> PackageMembers:
    paths = (path for path, facts in catalog.files.items() if facts.names and path.endswith(".go"))
    return PackageMembers(catalog, group((dirname(path), path) for path in paths))


GO = IndexedLanguage(_QUERY, _resolve, _implied)
