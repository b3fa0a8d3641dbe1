"""One module for each language: a query for its definitions and imports, and how an import leads to files."""
