"""Python extensions that were compiled into the checkout would be stale in any other tree."""

import re
import shlex
from collections.abc import Sequence

from agent.testing.runners.base import read_if_present
from agent.testing.runners.python import FIND_INTERPRETER
from agent.testing.suites import Suite
from agent.workspace.copy import Copy

_DECLARES_EXTENSIONS = re.compile(rb"ext[_-]modules|Extension\(|cythonize")

# Runs in the sandbox, because compiled files are ignored by git and may be visible only there.
_BUILT_IN_PLACE = (
    r"find . \( -name '.?*' -o -name build -o -name site-packages -o -name node_modules \) -prune "
    r"-o -name '*.so' -print | grep -q ."
)


def extension_build(copy: Copy, suites: Sequence[Suite]) -> str | None:
    """The command that rebuilds them, if any project has some."""
    steps = []
    for folder in dict.fromkeys([".", *(suite.folder for suite in suites)]):
        script, project = (read_if_present(copy.files, f"{folder}/{name}") for name in ("setup.py", "pyproject.toml"))
        if not _DECLARES_EXTENSIONS.search((script or b"") + (project or b"")):
            continue
        if copy.run(_BUILT_IN_PLACE, folder=folder).exit_code == 0:
            setup = "setup.py" if script else "-c 'import setuptools; setuptools.setup()'"
            # Forced, because the times of a copy's files say nothing about which are newer.
            steps.append(
                f"(cd {shlex.quote(folder)}\n{FIND_INTERPRETER}\npython {setup} -q build_ext --inplace --force)"
            )
    return " && ".join(steps) or None
