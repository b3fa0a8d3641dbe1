"""The evidence that ranks files for a task. `signals.py` lists it, and `weights.json` says what each kind counts."""
