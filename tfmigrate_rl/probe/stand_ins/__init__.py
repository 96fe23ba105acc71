"""What both sides are given in place of the packages, games, data and checkpoints that lack."""

# What an unknown value is as a size, as a factor, and how many items it has.
SIZE, FACTOR, ITEMS = 4, 0.5, 5
# The longest batch that is made up.
MAX_ROWS = 512
# Which fed expressions are given made-up numbers.
FAILING_FEEDS, ALL_FEEDS = 1, 2
# Starts the key of one that is the path of a checkpoint.
PATH_FEED = "path"
