"""Getting a repository ready for Darner: a workflow made from its own CI, and a check that all of it works."""
