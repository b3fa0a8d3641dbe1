"""The back end for GitHub Actions and Docker Desktop: a container for each command."""
