"""Independent tests: written from the task without sight of the change, checked and frozen by code."""
