"""What the user asked for: flags, pyproject.toml, ignored code and baselines."""
