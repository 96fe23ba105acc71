"""The part of the table that TensorFlow's own API cannot tell, a file for each topic."""

from tfmigrate_rl.analysis.tf_api.entries import Entry
from tfmigrate_rl.analysis.tf_api.topics import (
    added_module,
    graphs,
    host,
    initializers,
    keras,
    layers,
    losses,
    operations,
    training,
    variables,
)

_TOPICS = (
    added_module,
    graphs,
    host,
    initializers,
    keras,
    layers,
    losses,
    operations,
    training,
    variables,
)

ENTRIES: list[Entry] = [each for topic in _TOPICS for each in topic.ENTRIES]
# In this order, since the first role wins.
PATTERNS = [
    *variables.PATTERNS,
    *keras.PATTERNS,
    *graphs.PATTERNS,
    *initializers.PATTERNS,
    *host.PATTERNS,
    *layers.PATTERNS,
    *operations.PATTERNS,
]
