"""Gives both sides the same random numbers, starting values and clock."""
