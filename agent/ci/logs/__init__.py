"""Digests of CI logs, for failures that leave no report."""
