"""Runs the probe on private copies of either side, in guarded child processes."""
