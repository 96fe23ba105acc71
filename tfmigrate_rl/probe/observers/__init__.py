"""What is recorded of a run: variables, updates, results, lines and prints."""

# How far two moves may be apart, as a share of the original's, beyond the last bit of each number.
SHARE_OF_MOVE = 1e-4

# The orders that the default baseline can give to a run that races.
READS_FIRST, IN_TURN = "all reads first", "the updates of one variable in turn"
