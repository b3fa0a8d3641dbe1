"""Checks on a change: a change goes in, findings come out. Nothing here imports from `agent`."""

from gates.importing import keep_released_names

keep_released_names()
