"""The errors that gates share with `agent`, whose `errors` module has the rest."""


class DarnerError(Exception):
    exit_code = 3


class BadInput(DarnerError):
    """Usage, a file or a reference that Darner cannot work with."""

    exit_code = 2
