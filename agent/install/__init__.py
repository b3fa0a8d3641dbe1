"""Gives each tree the packages and submodules that it declares, and renews its lock files."""
