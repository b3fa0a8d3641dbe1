"""The errors that gates share with `agent`, whose `errors` module has the rest."""

import errno

# Faults of the machine. No other path, flag or setting would have avoided them.
MACHINE_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.ENOMEM, errno.EMFILE, errno.ENFILE)


class DarnerError(Exception):
    exit_code = 3


class BadInput(DarnerError):
    """Usage, a file or a reference that Darner cannot work with."""

    exit_code = 2


def file_error(action: str, error: OSError) -> DarnerError:
    """Word a failed file operation, such as "write out/result.json", with the exit code of its cause."""
    kind = DarnerError if error.errno in MACHINE_FAULTS else BadInput
    return kind(f"Cannot {action}: {error.strerror or error}.")
