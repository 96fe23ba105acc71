"""Runs the project's code: a script, or the steps of a plan."""
