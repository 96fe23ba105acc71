"""Write a followed program as objects that own their layers, and functions that use them."""
