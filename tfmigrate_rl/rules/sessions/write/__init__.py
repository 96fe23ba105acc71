"""Write the edits that a plan calls for."""
