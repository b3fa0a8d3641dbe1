"""The secrets gate."""
