"""From a syntax tree to what each test checks."""
