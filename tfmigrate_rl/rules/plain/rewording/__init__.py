"""Other words for some TF1 code, with the same meaning, that are easier to follow.

What does not fit is left as it is, and following the program then refuses it.
"""

from tfmigrate_rl.rules.plain.rewording import iterators, loops, slim

REWORDINGS = (
    slim.unroll,
    slim.give_defaults,
    slim.split_normalizers,
    slim.give_defaults_to_normalizers,
    loops.reword,
    iterators.make_lists,
)
