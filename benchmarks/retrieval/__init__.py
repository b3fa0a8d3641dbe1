"""Parts of the benchmarks of `darner locate`. Run `python -m benchmarks.locate`."""
