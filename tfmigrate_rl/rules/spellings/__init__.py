"""TF1's spellings: `RULE` runs before the rules for sharing and sessions, `COMPAT_RULE` after."""

from tfmigrate_rl.rules.spellings.choosing import tf2_spelling
from tfmigrate_rl.rules.spellings.compat_import import RULE as COMPAT_RULE
from tfmigrate_rl.rules.spellings.tf1_spelling import RULE

__all__ = ["COMPAT_RULE", "RULE", "tf2_spelling"]
