from agent.index.languages import namespaces
from agent.index.languages.base import Language

_QUERY = """
(class_declaration "interface" name: (_) @name) @interface
(class_declaration name: (_) @name) @class
(object_declaration name: (_) @name) @class
(function_declaration name: (_) @name) @function
(type_alias type: (identifier) @name) @type
(source_file (property_declaration (variable_declaration (identifier) @name)) @variable)
(package_header (qualified_identifier) @package)
(import (qualified_identifier) @import)
"""

KOTLIN = Language(_QUERY, namespaces.resolve, namespaces.same_package)
