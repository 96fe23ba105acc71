"""The part of the table that TensorFlow's own API cannot tell, a file for each topic."""

from tfmigrate_rl.analysis.tf_api.entries import Effect, Entry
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

_TOPICS = (graphs, host, initializers, keras, layers, losses, operations, training, variables)
_OF_TF1: list[Entry] = [each for topic in _TOPICS for each in topic.ENTRIES]
_TAKING_THEIR_PLACE = [
    Entry(each.form.target, each.role, None, each.effects & ~Effect.BY_SCOPE, each.result)
    for each in _OF_TF1
    if each.form and each.form.target.rpartition(".")[0] == "support"
]
_ADDED = {each.name: each for each in (*_TAKING_THEIR_PLACE, *added_module.ENTRIES)}

ENTRIES = [*_OF_TF1, *_ADDED.values()]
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
