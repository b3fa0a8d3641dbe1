"""Runs a command with no network, no secrets and limits. One interface, with a back end for each kind of machine."""
