"""What was checked before against what is checked now: pure functions that know no language."""
