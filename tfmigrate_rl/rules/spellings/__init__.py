"""TF1's spellings: `RULE` runs before the rules for sharing and sessions, `COMPAT_RULE` after."""

from tfmigrate_rl.rules.spellings.compat_import import RULE as COMPAT_RULE
from tfmigrate_rl.rules.spellings.respelling import RULE

__all__ = ["COMPAT_RULE", "RULE"]
