"""A hook before a tool: it fails for a file whose first line says that it is generated. The model reads why."""

import sys
from pathlib import Path

for name in sys.argv[1:]:
    first_line = Path(name).read_text(errors="replace").partition("\n")[0]
    if "generated" in first_line.lower():
        sys.exit(f"{name} is generated. Edit its source and run the generator. It says: {first_line}")
