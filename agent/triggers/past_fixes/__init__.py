"""Similar pull requests of the past, for the planner. This is retrieval over history: no model writes any of it."""
