"""Read a Python 2 file as the Python 3 that means the same."""
