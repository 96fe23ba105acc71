"""Why a session is left whole."""

from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.rule import OUTSIDE_PATHS

UNKNOWN_FETCH = Refusal(
    "unknown-fetch",
    "The code does not show what a run computes.",
    "Name the tensors and ops in the call itself, and run on the code that builds them too.",
)
UNKNOWN_FEED = Refusal(
    "unknown-feed",
    "The code does not show which tensors a run is fed.",
    "Write the keys of the feed dict out, as the placeholders themselves.",
)
ESCAPES = Refusal(
    "escapes",
    "A session, graph or tensor goes where the tool cannot follow it.",
    "Keep it in a variable or an attribute, or port the code that receives it by hand.",
)
TANGLED = Refusal(
    "tangled",
    "One statement builds things that different runs need apart, or its result has no one source.",
    "Give each op a statement and a name of its own.",
)
TOO_LONG = Refusal(
    "too-long",
    "Following the program takes more steps than the tool allows itself.",
    "Run it on one script at a time, with the files which that script imports.",
)
BUILDS_OR_RUNS = Refusal(
    "builds-or-runs",
    "One call may go to a function that builds graph, or to another that runs it.",
    "Call the two from separate statements.",
)
MIXED_START = Refusal(
    "mixed-start",
    "One run both gives variables their first values and does other work.",
    "Run the initializer by itself.",
)
OLD_SUPPORT = Refusal(
    "old-support",
    "An earlier release wrote this tf2_support.py, and new functions cannot use its optimizers.",
    "Delete that class from the file, with those that derive from it. The tool adds today's.",
)
UNNAMED = Refusal(
    "unnamed",
    "A tensor is found by a name that TF1 made up, or that the code does not show.",
    "Give its op a `name=` and look that up, or keep the tensor in a variable.",
)
LOADED_GRAPH = Refusal(
    "loaded-graph",
    "A graph from a file can be restored and run, but not trained, extended with variables or "
    "searched beside another.",
    "Build the model with its own code, and restore the checkpoint into that.",
)
GRAPH_API = Refusal(
    "graph-api",
    "The program uses a part of TF1 that has no rewrite, and that works only with its session.",
    "Port or remove that line, or pass `--compat-fallback`.",
)
SHARED_STATE = Refusal(
    "session-state",
    "Each session had its own values of the variables, and TF2 keeps one value.",
    "Build the model again for each session, or use a single session.",
)
TIED = Refusal(
    "tied",
    "It is part of a program whose session could not be lifted.",
    "Fix the finding that it names.",
)

ALL = (
    UNKNOWN_FETCH,
    UNKNOWN_FEED,
    ESCAPES,
    TANGLED,
    TOO_LONG,
    BUILDS_OR_RUNS,
    MIXED_START,
    UNNAMED,
    LOADED_GRAPH,
    OLD_SUPPORT,
    GRAPH_API,
    SHARED_STATE,
    OUTSIDE_PATHS,
    TIED,
)

NO_ONE_CALL = "it runs different things each time, which no one call can stand for"
