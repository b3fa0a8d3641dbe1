"""One file for each test runner that Darner recognises; `registry` lists them."""
