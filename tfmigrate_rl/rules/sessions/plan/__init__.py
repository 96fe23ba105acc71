"""Decide which functions a program's graph code becomes."""
