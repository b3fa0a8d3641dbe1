"""Finds out by experiment why a test or a command is red. No model takes part."""
