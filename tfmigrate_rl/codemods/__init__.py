"""The rules, in the order in which they run. Each sees the text that the one before it left."""

from tfmigrate_rl.codemods import assignment
from tfmigrate_rl.codemods.rule import Rule

RULES: tuple[Rule, ...] = (assignment.RULE,)
