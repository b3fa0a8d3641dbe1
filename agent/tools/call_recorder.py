"""Copied into the sandbox as `sitecustomize`, to record which of the repository's functions a Python process calls.

It runs on the project's interpreter, so it needs only the standard library of Python 3.7.
"""

from __future__ import annotations

import atexit
import os
import sys
from pathlib import Path
from types import CodeType, FrameType


class CallRecorder:
    def __init__(self, root: str) -> None:
        self._root = f"{root}/"
        # In the order of their latest call.
        self._called: dict[CodeType, None] = {}
        self._imports = 0
        self._test: FrameType | None = None

    def note(self, frame: FrameType, event: str, _argument: object) -> None:
        """Take one event of the profiler. What runs during an import, or before or after a test, is left out."""
        if event not in ("call", "return"):
            return
        code = frame.f_code
        if code.co_name == "_find_and_load":
            # Recording starts inside an import, which therefore ends without having begun.
            self._imports = self._imports + 1 if event == "call" else max(self._imports - 1, 0)
        elif event == "return":
            if frame is self._test:
                sys.setprofile(None)
        elif not self._imports and (code.co_filename.startswith(self._root) or code.co_filename[:1] not in "/<"):
            if self._test is None and code.co_name.startswith("test") and "test" in Path(code.co_filename).name:
                self._test = frame
                self._called.clear()
            self._called.pop(code, None)
            self._called[code] = None

    def save(self, folder: str) -> None:
        sys.setprofile(None)
        rows = (
            f"{Path(code.co_filename).absolute()}\t{code.co_name}\t{code.co_firstlineno}\n" for code in self._called
        )
        Path(folder, f"{os.getpid()}.calls").write_text("".join(rows), encoding="utf-8", errors="replace")


def _start(root: str, folder: str) -> None:
    # The environment may have a `sitecustomize` of its own, which this one hides.
    own = sys.modules.pop(__name__)
    sys.path[:] = [path for path in sys.path if path != folder]
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = own
    recorder = CallRecorder(root)
    atexit.register(recorder.save, folder)
    sys.setprofile(recorder.note)


if __name__ == "sitecustomize":
    _start(os.environ["DARNER_CALLS_ROOT"], os.environ["DARNER_CALLS_FOLDER"])
