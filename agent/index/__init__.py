"""What is where in a folder of code: symbols, imports, a ranking of files for a task, and a map. No model is used."""
