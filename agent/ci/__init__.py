"""Reads what CI ran and printed: workflow files and logs."""
