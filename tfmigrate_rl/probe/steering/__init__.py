"""Leads both sides of a script along one course: to its late code, and past what cannot run."""

# A threshold of at least the first is lowered to the second, where a script would not train.
LARGE, LOWERED = 500, 150
