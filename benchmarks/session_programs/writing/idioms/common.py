"""What every such program starts with."""

from benchmarks.session_programs.writing.draft import Draft, lines
from benchmarks.session_programs.writing.starts import fan_in_initializer


def opening(draft: Draft, *imports: str) -> str:
    """`fan_in_init(seed)` gives the same weights on both versions."""
    start = draft.helpers[fan_in_initializer(draft)]
    rng = f"rng = np.random.RandomState({draft.random.randrange(100)})"
    return lines(*imports, "import numpy as np", "import tensorflow as tf", rng, start)


def optimizer(draft: Draft) -> str:
    return draft.one_of(
        "tf.train.GradientDescentOptimizer(0.05)",
        "tf.train.MomentumOptimizer(0.02, 0.5)",
        "tf.train.RMSPropOptimizer(0.02)",
        "tf.train.AdamOptimizer(0.01, epsilon=1e-3)",
    )


SAVED_NAMES = "print(*sorted(name for name, _ in tf.train.list_variables('./model')))"
