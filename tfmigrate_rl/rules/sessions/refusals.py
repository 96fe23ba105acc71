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

ALL = (UNKNOWN_FETCH, UNKNOWN_FEED, ESCAPES, TANGLED, GRAPH_API, SHARED_STATE, OUTSIDE_PATHS, TIED)

NO_ONE_CALL = "it runs different things each time, which no one call can stand for"
