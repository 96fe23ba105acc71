"""Everything that is shown to the user. The only importer of rich."""
