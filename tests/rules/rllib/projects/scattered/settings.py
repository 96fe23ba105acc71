"""Settings that two experiments share."""
BASE = {
    "num_workers": 1,  # one is enough
    "gamma": 0.9,
    "model": {"fcnet_hiddens": [8]},
    "timesteps_per_iteration": 50,
}


def for_dqn(capacity, prioritized):
    config = dict(BASE, buffer_size=capacity, learning_starts=7)
    config["prioritized_replay"] = prioritized
    return config
