"""What the grades of a run add up to."""
