"""Why a setting, or the code around a trainer, is left as it is."""

from tfmigrate_rl.model.findings import Refusal

COMPUTED_SETTING = Refusal(
    "computed-setting",
    "The old setting's value is computed, or set in a way that has no sure counterpart.",
    "Write the new setting that the message names.",
)
IGNORED_SETTING = Refusal(
    "ignored-setting",
    "Current RLlib takes this key and ignores it, with no error.",
    "Do what the message says, and delete the key.",
)
REJECTED_SETTING = Refusal(
    "rejected-setting",
    "Current Ray raises an error for this, and has no setting that means the same.",
    "Do what the message says, or do without it.",
)
REMOVED_ALGORITHM = Refusal(
    "removed-algorithm",
    "The algorithm has left RLlib.",
    "Choose one of PPO, APPO, IMPALA, DQN, SAC, MARWIL and BC, and run again.",
)
REMOVED_MEMBER = Refusal(
    "removed-member",
    "Current RLlib's episodes, trainers or results no longer have this.",
    "Do what the message says.",
)
ALL = (COMPUTED_SETTING, IGNORED_SETTING, REJECTED_SETTING, REMOVED_ALGORITHM, REMOVED_MEMBER)
