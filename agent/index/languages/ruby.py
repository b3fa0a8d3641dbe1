from posixpath import basename

from agent.index.catalog import Catalog, group
from agent.index.facts import Import
from agent.index.languages.base import IndexedLanguage, included_file
from agent.index.terms import term_of_name

_QUERY = """
(class name: (_) @name) @class
(module name: (_) @name) @module
(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(assignment left: (constant) @name) @variable
(call method: (identifier) @_call arguments: (argument_list (string) @import)
  (#any-of? @_call "require" "require_relative" "load" "autoload"))
"""


def _resolve(catalog: Catalog, path: str, imported: Import) -> list[str]:
    return included_file(catalog, path, imported.module.removesuffix(".rb") + ".rb")


def _autoloaded(catalog: Catalog, path: str) -> list[str]:
    """Rails loads `app/models/line_item.rb` wherever `LineItem` is mentioned."""
    files = catalog.table(_under_app)
    return sorted(found for term in files.keys() & catalog.files[path].terms for found in files[term])


def _under_app(catalog: Catalog) -> dict[str, list[str]]:
    paths = (path for path in catalog.files if path.endswith(".rb") and "/app/" in f"/{path}")
    return group((term_of_name(basename(path).removesuffix(".rb")), path) for path in paths)


RUBY = IndexedLanguage(_QUERY, _resolve, _autoloaded)
