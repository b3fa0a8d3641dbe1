"""Darner: a coding agent whose pull requests carry their own proof."""

from gates.importing import keep_released_names

__version__ = "0.1.0"

keep_released_names()
