"""Turns a repository's history into tasks."""
