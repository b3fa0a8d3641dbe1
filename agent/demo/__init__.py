"""A small project with a bug, and scripted model turns that fix it."""
