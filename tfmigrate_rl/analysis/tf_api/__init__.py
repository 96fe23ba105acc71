"""TF1's API: one table of each name's signature, role, effects and TF2 form, and its uses.

`topics/` declares the roles, effects and forms. The signatures, and what TF2 renamed or lost, are
in the `.tsv` files, which are derived from TensorFlow itself.
"""

from tfmigrate_rl.analysis.tf_api.entries import Effect, Entry, Result, Role
from tfmigrate_rl.analysis.tf_api.lookup import added_entry, entry, entry_of, names_of
from tfmigrate_rl.analysis.tf_api.uses import is_tf1_name, tf1_uses

__all__ = [
    "Effect",
    "Entry",
    "Result",
    "Role",
    "added_entry",
    "entry",
    "entry_of",
    "is_tf1_name",
    "names_of",
    "tf1_uses",
]
