"""From a `Result` to a branch, a draft pull request and a comment."""
