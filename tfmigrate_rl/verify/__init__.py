"""Run the original and the migrated code in child processes, and judge what they did."""

from tfmigrate_rl.verify.errors import SetupError
from tfmigrate_rl.verify.flow import verify_trees
from tfmigrate_rl.verify.results import (
    Candidate,
    Counterexample,
    ModelResult,
    Outcome,
    Settings,
    VariableRow,
    Verdict,
)

__all__ = [
    "Candidate",
    "Counterexample",
    "ModelResult",
    "Outcome",
    "Settings",
    "SetupError",
    "VariableRow",
    "Verdict",
    "verify_trees",
]
