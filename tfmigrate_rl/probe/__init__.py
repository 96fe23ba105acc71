"""Runs in the user's interpreter: Python 3.6+, the standard library, numpy and TensorFlow only."""
