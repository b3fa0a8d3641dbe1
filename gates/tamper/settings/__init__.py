"""What the runner is told to run, and how much it is told to demand."""
