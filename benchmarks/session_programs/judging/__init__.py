"""Runs a program before and after its migration, and compares. The verifier has no part in it."""
