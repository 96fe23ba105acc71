"""Lift whole Session programs."""
