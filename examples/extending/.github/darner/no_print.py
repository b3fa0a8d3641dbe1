"""A gate: one `path:line: message` for each call to print(), and exit code 1 if there is any."""

import ast
import sys
from pathlib import Path

found = False
for name in sys.argv[1:]:
    for node in ast.walk(ast.parse(Path(name).read_bytes(), name)):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "print":
            print(f"{name}:{node.lineno}: Use the logging module, not print().")
            found = True
sys.exit(found)
