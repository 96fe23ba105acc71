"""Python's own rules for following code without running it, over any kind of abstract value."""
