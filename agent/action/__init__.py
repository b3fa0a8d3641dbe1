"""The entry point of the GitHub Action: `python -I -m agent.action`."""
