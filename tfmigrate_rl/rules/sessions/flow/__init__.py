"""Follow a program from its entry points, to tell building a graph from running it."""
