"""Darner: a coding agent whose pull requests carry their own proof."""

__version__ = "0.1.0"
