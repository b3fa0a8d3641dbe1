"""Writes what a Python environment holds, as JSON, to the file that the first argument names.

The project's own interpreter runs this in the sandbox, so it needs only the standard library of Python 3.8.
"""

from __future__ import annotations

import importlib.metadata
import json
import os
import platform
import sys
import sysconfig
from pathlib import Path


def owned_paths(distribution: importlib.metadata.Distribution) -> list[str]:
    """List the files of a distribution within its site folder."""
    paths = [str(file) for file in distribution.files or () if file.parts[0] not in ("..", "/")]
    if distribution.read_text("RECORD") is None:  # A system's package may list only its top-level names.
        names = (distribution.read_text("top_level.txt") or "").split()
        return [*names, *(f"{name}.py" for name in names), Path(vars(distribution)["_path"]).name]
    return [path for path in paths if "__pycache__" not in path]


def main(target: str) -> None:
    distributions = [
        {
            "name": each.metadata["Name"],
            "version": each.version,
            "requires": each.requires or [],
            "site": os.path.realpath(str(each.locate_file(""))),
            "paths": owned_paths(each),
            "is_local": "dir_info" in (each.read_text("direct_url.json") or ""),
        }
        for each in importlib.metadata.distributions()
        if "_path" in vars(each) and (each.read_text("METADATA") or each.read_text("PKG-INFO"))
    ]
    markers = {
        "implementation_name": sys.implementation.name,
        "platform_python_implementation": platform.python_implementation(),
        "python_full_version": platform.python_version(),
        "python_version": ".".join(platform.python_version_tuple()[:2]),
    }
    sites = [sysconfig.get_path("purelib"), *(path for path in sys.path if path.endswith("-packages"))]
    described = {
        "executable": sys.executable,
        "site": next(os.path.realpath(path) for path in sites if Path(path).is_dir()),
        "scripts": os.path.realpath(sysconfig.get_path("scripts")),
        "markers": {**markers, "sys_platform": sys.platform, "platform_system": platform.system()},
        "distributions": distributions,
    }
    Path(target).write_text(json.dumps(described))


if __name__ == "__main__":
    main(sys.argv[1])
