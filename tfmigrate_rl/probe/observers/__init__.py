"""What is recorded of a run: variables, updates, results, lines and prints."""
