"""What the code means. Works on the standard `ast` and changes nothing."""
