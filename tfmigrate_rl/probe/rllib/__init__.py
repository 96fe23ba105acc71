"""Builds and drives RLlib's models and policies, with no Trainer, worker or cluster."""
