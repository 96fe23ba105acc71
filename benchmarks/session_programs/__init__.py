"""Seeded TF1 programs that use a session, and their migrations judged by real TF 1.15."""
