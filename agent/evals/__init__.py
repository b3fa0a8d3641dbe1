"""Evidence of how well Darner does: suites, their runs and reports, and live figures from GitHub."""
