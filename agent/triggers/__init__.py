"""Ways to make a `Task`, one module for each."""
