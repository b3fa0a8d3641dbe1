"""Whether Darner works on a repository with no edit by hand. `python -m benchmarks.setting_up --help`."""
