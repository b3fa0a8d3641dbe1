"""Readers of manifests and lock files, one module for each ecosystem. None runs anything."""
