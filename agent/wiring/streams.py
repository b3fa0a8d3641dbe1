"""Standard streams that never raise, so that a reader who leaves cannot change a verdict or cut an ending short."""

import errno
import io
import os
import select
import sys
from typing import Any

# A pipe or a socket whose reader has left, and a terminal that was closed.
_READER_LEFT = (errno.EPIPE, errno.ECONNRESET, errno.EIO, errno.EBADF)


class _Output(io.FileIO):
    """Discards what follows the first failed write."""

    failure: OSError | None = None
    discarded = 0

    def write(self, data: Any, /) -> int:
        if not self.failure:
            try:
                # Node.js leaves the pipes that it shares non-blocking.
                while (written := super().write(data)) is None:
                    select.select([], [self], [])
                return written
            except OSError as error:
                self.failure = error
        self.discarded += len(data)
        return len(data)


_outputs: dict[str, _Output] = {}


def guard_streams() -> None:
    """Replace the process's own streams. Those that a caller has redirected stay as they are."""
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        stream = getattr(sys, name)
        if stream is None:
            # It was closed, as by `>&-`, and the next file to be opened would get its number.
            setattr(sys, name, open(os.devnull, "w" if descriptor else "r"))  # noqa: PTH123, SIM115
        elif descriptor and stream is getattr(sys, f"__{name}__"):
            stream.flush()
            _outputs[name] = _Output(descriptor, "w", closefd=False)
            buffer = io.BufferedWriter(_outputs[name])
            setattr(sys, name, io.TextIOWrapper(buffer, stream.encoding, "backslashreplace", line_buffering=True))


def discarded_bytes() -> int:
    return sum(output.discarded for output in _outputs.values())


def lost_output() -> OSError | None:
    """Tell why standard output did not reach a reader who still wanted it, as on a full disk."""
    sys.stdout.flush()
    failure = _outputs["stdout"].failure if "stdout" in _outputs else None
    return failure if failure and failure.errno not in _READER_LEFT else None
