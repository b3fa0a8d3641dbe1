"""What an issue points at: its screenshots and files, and the repository's own issues, commits and code."""
