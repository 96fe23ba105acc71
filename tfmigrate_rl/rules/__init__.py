"""The rules, in the order in which they run. Each sees the text that the one before it left."""

from tfmigrate_rl.rules import (
    before_1_0,
    collected_terms,
    indirect_names,
    keras,
    numpy_2,
    python_2,
    removed_members,
    sessions,
    sharing,
    spellings,
    tf1_libraries,
    tflearn,
    version_checks,
)
from tfmigrate_rl.rules.rllib import (
    batches,
    contract,
    environments,
    imports,
    lazy,
    registration,
    settings,
    states,
    training,
)
from tfmigrate_rl.rules.rule import Rule
from tfmigrate_rl.rules.sessions import borrowed

RULES: tuple[Rule, ...] = (
    python_2.RULE,
    environments.RULE,
    imports.RULE,
    version_checks.RULE,
    indirect_names.RULE,
    tflearn.RULE,
    before_1_0.RULE,
    collected_terms.RULE,
    *keras.EARLY,
    spellings.RULE,
    sharing.RULE,
    borrowed.RULE,
    sessions.RULE,
    *keras.LATE,
    numpy_2.RULE,
    lazy.RULE,
    registration.RULE,
    states.RULE,
    training.RULE,
    settings.RULE,
    contract.RULE,
    batches.RULE,
    spellings.COMPAT_RULE,
    removed_members.RULE,
    tf1_libraries.RULE,
)
