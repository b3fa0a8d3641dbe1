"""Running a repository's tests, and reading what they and CI leave behind."""
