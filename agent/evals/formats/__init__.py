"""One file for each kind of record that a suite may hold."""
