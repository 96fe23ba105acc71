"""Why a session is left whole."""

import ast

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.codemods.rule import OUTSIDE_PATHS
from tfmigrate_rl.findings import Refusal

UNKNOWN_FETCH = Refusal(
    "unknown-fetch",
    "What this runs cannot be followed back to the code that builds it.",
    "Fetch the tensor through a variable or attribute that holds it, not by name or reflection.",
)
UNKNOWN_FEED = Refusal(
    "unknown-feed",
    "What this feeds cannot be matched to a parameter.",
    "Write the feeds as a dict whose keys are the placeholders themselves.",
)
ESCAPES = Refusal(
    "graph-escapes",
    "The session or a part of its graph goes to code that expects a TF1 graph.",
    "Remove that call, or port it by hand afterwards, and run again.",
)
TANGLED = Refusal(
    "tangled-graph",
    "The code cannot be cut into functions that each run just what TF1 ran.",
    "Build each op in a statement of its own, next to the tensors that it uses.",
)
SEVERAL_STATES = Refusal(
    "several-sessions",
    "Two sessions hold different values of the same variables, and TF2 has only one value.",
    "Build the model once for each session.",
)
UNSUPPORTED = Refusal(
    "unsupported-graph-api",
    "The graph uses TF1 API that has no rewrite, so the lifted code would not run.",
    "Replace that call by hand, then run again.",
)
TOO_LARGE = Refusal(
    "too-large",
    "The program has more paths than the analysis follows.",
    "Run on the files of one agent at a time.",
)
ALL = (UNKNOWN_FETCH, UNKNOWN_FEED, ESCAPES, TANGLED, SEVERAL_STATES, UNSUPPORTED, TOO_LARGE, OUTSIDE_PATHS)


class Declined(Exception):
    def __init__(self, module: Module, node: ast.AST, refusal: Refusal, message: str) -> None:
        super().__init__(f"{module.path.name}:{getattr(node, 'lineno', 1)}: {message}")
        self.module, self.node, self.refusal, self.message = module, node, refusal, message
