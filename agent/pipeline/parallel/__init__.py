"""Several coders, when the settings ask for them: subtasks that are merged, or attempts that compete."""
