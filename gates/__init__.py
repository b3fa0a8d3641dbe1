"""Checks on a change: a change goes in, findings come out. Nothing here imports from `agent`."""
