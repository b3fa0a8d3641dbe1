"""Darner in a terminal: a session of messages that build one change, which reaches the checkout on `/apply`."""
