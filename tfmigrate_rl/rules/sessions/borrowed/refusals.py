"""Why assignments are left as they are."""

from tfmigrate_rl.model.findings import Refusal

OTHER_WORK = Refusal(
    "session-has-other-work",
    "The session does more than read and write variables, and is converted whole or not at all.",
    "Replace that use with a call of the model or a function. `verify` checks a port by hand.",
)
STORED_OP = Refusal(
    "stored-op",
    "The op is not run exactly once, right after it is built. Made eager, it would run at once.",
    "Build the op inside the call that runs it, or delete it if it was never meant to run.",
)
GRAPH_MODE = Refusal(
    "graph-mode",
    "The code would still run in graph mode, where an assignment alone does nothing.",
    "Fix the findings that keep the graph, then run again.",
)
FRAMEWORK_UNKNOWN = Refusal(
    "framework-unknown",
    'The trainer must be built with framework="tf2", and its config cannot be read here.',
    'Set config["framework"] = "tf2" on the config that the trainer is given, then run again.',
)
INITIALIZER_UNKNOWN = Refusal(
    "initializer-unknown",
    "An eager variable does not keep its initializer, and the layer that does is not in sight.",
    "Reach the variable through its layer, as in `layer.kernel.initializer`.",
)
ALL = (OTHER_WORK, STORED_OP, GRAPH_MODE, FRAMEWORK_UNKNOWN, INITIALIZER_UNKNOWN)
