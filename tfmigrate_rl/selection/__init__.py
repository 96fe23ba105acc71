"""Which code the user wants to hear of and have changed: codes, files, comments and baselines."""
