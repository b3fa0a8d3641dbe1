"""Darner's own view of the repository, and the disposable copies in which commands run."""
