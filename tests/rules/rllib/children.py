"""How the guarded children of these tests are started."""

CURRENT = {
    "env": {"TF_USE_LEGACY_KERAS": "1"},
    "preload": ["ray.rllib.algorithms.ppo", "tensorflow"],
}
OLD = {"preload": ["ray.rllib", "tensorflow"]}
