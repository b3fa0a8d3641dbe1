from agent.index.languages import namespaces
from agent.index.languages.base import Language

_QUERY = """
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

JAVA = Language(_QUERY, namespaces.resolve, namespaces.same_package)
