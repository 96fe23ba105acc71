"""Leads both sides of a script along one course: to its late code, and past what cannot run."""

import re

# A threshold of at least the first is lowered to the second, where a script would not train.
LARGE, LOWERED = 500, 150
# What is given to a name that seems to stand for a file.
PATH = "stand-in/saved"
PATH_NAME = re.compile(
    r"(?i).*(path|file|dir|directory|folder|name|prefix|ckpt|checkpoint|_from)|fn"
)
BATCH_SIZE = re.compile(r"(?i)(.*_)?(mini_?)?batch_?size")
# Starts the name of what a run site gave on its own.
SITE_RESULT = "what is given by "
# Step counters are not moved ahead before so many.
UPDATES_BEFORE_LEAPS = 3
