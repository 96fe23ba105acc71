"""Makes today's libraries behave, for the original code, as those of its time did."""
