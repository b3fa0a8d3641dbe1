"""JUnit XML from any runner, read as a stream."""
