"""A review round: more work on a pull request of Darner's."""
