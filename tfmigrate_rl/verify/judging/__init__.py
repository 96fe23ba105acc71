"""Compares what the two sides did, and gives each model a verdict."""
