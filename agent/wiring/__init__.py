"""Builds the real clients and hands them down. The command line and the Action share it."""
