"""Why a TF1 spelling is left as it is."""

from tfmigrate_rl.model.findings import Refusal

HIDDEN_ARGUMENTS = Refusal(
    "hidden-arguments",
    "TF2 reads this function's arguments differently, and they cannot be seen here: it is passed "
    "as a value, or called with `*` or `**`.",
    "Write the call out with its arguments, in a `lambda` if need be, and run again.",
)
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


class Declined(Exception):
    def __init__(self, refusal: Refusal, message: str) -> None:
        super().__init__(message)
        self.refusal = refusal
