"""Migrate copies of whole repositories, and count what became of them."""
