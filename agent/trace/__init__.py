"""A journal as one page for people, and as spans for a collector."""
