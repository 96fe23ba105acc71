"""Source of the added module. Top-level names are unique across these files."""
