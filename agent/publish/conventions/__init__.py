"""A repository's own ways with a pull request. All are read from a trusted commit, never from the change."""
