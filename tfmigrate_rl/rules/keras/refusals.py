"""Why Keras 2 code is left as it is."""

from tfmigrate_rl.model.findings import Refusal

KERAS_STAYS = Refusal(
    "keras-stays",
    "Other code of this program still needs Keras 2, so half a migration would run on neither.",
    "Fix the other findings of the Keras rules in this program first.",
)
GONE = Refusal(
    "gone-from-keras",
    "Keras 3 has no such name, member or argument, and nothing that does just the same.",
    "Port this line by hand, as the message says, and check the result with `verify`.",
)
OTHER_NUMBERS = Refusal(
    "other-numbers",
    "Keras 3 runs this and computes something else, or fails only once it trains.",
    "Change the code as the message says, and check the result with `verify`.",
)
GRAPH_OUT_OF_SIGHT = Refusal(
    "graph-out-of-sight",
    "A function is written only from straight-line code of one scope, between listed inputs and "
    "outputs.",
    "Compute its outputs and updates in the function that calls `K.function`, or port it to a "
    "`tf.GradientTape` by hand.",
)
SYMBOLIC_TENSOR = Refusal(
    "symbolic-tensor",
    "A Keras 3 `Input`, and what is computed from it, can be given only to layers and `keras.ops`.",
    "Move this computation into a layer's `call`, or into the model's `compute_loss`.",
)
OLD_FILE = Refusal(
    "old-file",
    "Keras 3 cannot read or write this kind of file.",
    "Build the model in code and keep only its weights in the file.",
)
