import uuid
from contextlib import suppress
from pathlib import Path

FOREVER = 600


def sleeper():
    """A command whose process can be told from any other on the machine."""
    return f"sleep {FOREVER}.{uuid.uuid4().int % 10**9}"


def is_running(command):
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if path.read_bytes().replace(b"\0", b" ").strip() == command.encode():
                return True
    return False
