"""What both sides are given in place of the packages, games, data and checkpoints that lack."""
