"""Finds the scripts and models to run, and the arguments that they take."""
