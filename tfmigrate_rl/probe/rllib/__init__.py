"""Builds and drives RLlib's models and policies, with no Trainer, worker or cluster."""

CARRIED_OUT = "a working assignment across graphs, which TF1 refuses"
