"""What a shell line runs: its calls, the purpose of each, and the commands behind the wrappers that it starts."""
