"""Why a TF1 spelling is left as it is."""

from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.name_uses import HIDDEN_ARGUMENTS

NO_EQUIVALENT = Refusal(
    "no-equivalent",
    "TF2 has nothing that computes the same with these arguments.",
    "Port this call by hand, and check it with `verify`.",
)
COLLECTED_LOSS = Refusal(
    "collected-loss",
    "The project reads its losses back from a collection, which TF2 does not keep.",
    "Add up the losses that the calls return, and run again.",
)
UNKNOWN_VERSION = Refusal(
    "unknown-version",
    "TF1 and TF2 give this name different meanings, and nothing shows which one is meant.",
    "Give its arguments by keyword, or write `tf.compat.v1.` before it, and run again.",
)
ALL = (HIDDEN_ARGUMENTS, NO_EQUIVALENT, COLLECTED_LOSS, UNKNOWN_VERSION)
