"""What each language adds: its own syntax, and how its test frameworks declare tests."""
