"""Composes a program from independent choices. It knows nothing of the tool."""
