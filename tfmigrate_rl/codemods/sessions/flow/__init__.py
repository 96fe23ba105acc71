"""Follow graph values through a program, by interpreting it without running it."""
