"""Whole programs in the styles that are copied from repository to repository."""
