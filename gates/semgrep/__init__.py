"""The semgrep gate and its rule pack."""
