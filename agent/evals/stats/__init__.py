"""What became of Darner's pull requests and shadow runs."""
