"""The recipe: how a project is installed, built, checked and tested."""
