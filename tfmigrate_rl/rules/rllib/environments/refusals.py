"""Why an environment, or one line about it, is not ported."""

import ast

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.model.findings import Refusal

UNFOLLOWED = Refusal(
    "unfollowed-step",
    "`reset` and `step` change their results, so each definition and each call must be in sight.",
    "Define both with `def`, call them directly, and keep other kinds of object in other names.",
)
NO_COUNTERPART = Refusal(
    "not-in-gymnasium",
    "`gymnasium` has dropped this, or it works in another way there.",
    "Port this line by hand. `Monitor` is now `RecordVideo`, and `render` takes its mode from "
    "`gym.make(..., render_mode=...)`.",
)
REFUSALS = (UNFOLLOWED, NO_COUNTERPART)

Obstacle = tuple[Module, ast.AST, Refusal, str]
