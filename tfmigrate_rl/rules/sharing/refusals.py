"""Why the sharing rule leaves code alone."""

from tfmigrate_rl.model.findings import Refusal
from tfmigrate_rl.rules.rule import OUTSIDE_PATHS

CUSTOM_GETTER = Refusal(
    "custom-getter",
    "A custom getter does more than choose another variable, such as a moving average.",
    "Apply what the getter does to the layers' weights yourself, and remove it.",
)
PARTITIONER = Refusal(
    "partitioner",
    "Partitioned variables have no counterpart in a Keras layer.",
    "Remove the partitioner; in TF2 a distribution strategy shards variables.",
)
UNSUPPORTED_CREATOR = Refusal(
    "unsupported-creator",
    "This creates variables in a way that the tool has no equal for.",
    "Replace it with a Keras layer by hand, then run again.",
)
UNSUPPORTED_ARGUMENT = Refusal(
    "unsupported-argument",
    "An argument has no equal in TF2, or is hidden behind `*` or `**`.",
    "Spell the arguments out, or remove the one that is named, then run again.",
)
FOREIGN_CODE = Refusal(
    "foreign-code",
    "Code outside the project runs under the scope, and may create variables by TF1's rules.",
    "Move that call out of the scope, or build its object once and pass it in.",
)
UNTESTED_ASSUMPTION = Refusal(
    "untested-assumption",
    "A library runs under the scope, and only a run can show that it creates no variables there.",
    "Run `rewrite` without `--no-verify` and `--allow-unverified`, where the library is installed.",
)
SCOPE_STATE = Refusal(
    "scope-state",
    "The code reads or sets a part of a variable scope that TF2 code does not have.",
    "Pass that value as an ordinary argument.",
)
UNSUPPORTED_READER = Refusal(
    "unsupported-reader",
    "Variables are looked up in a way that would silently find nothing afterwards.",
    "Keep a reference to the layers or variables instead of looking them up.",
)
NOTHING_TO_READ = Refusal(
    "nothing-to-read",
    "The variables that this lists are created by code that is not among the paths given.",
    "Run on the code that creates them too, or take them from the model's own attributes.",
)
GRAPH_IN_USE = Refusal(
    "graph-in-use",
    "A Graph keeps these variables apart, and it is also used for something else.",
    "Enter the graph in one place only, or store it on the object that owns the model.",
)
POLICY_VARIABLES = Refusal(
    "policy-variables",
    "It depends on the scope that a graph-mode RLlib policy opens, which an eager one does not.",
    "Name the layers, and list variables with `model.trainable_variables()`.",
)
CONFLICTING_LAYERS = Refusal(
    "conflicting-layers",
    "The scope says that two Keras layers are one, but they differ in kind or size.",
    "Give them different names if they are meant to be apart, or make them agree.",
)
NEEDS_GRAPH = Refusal(
    "needs-graph",
    "Its program keeps a session, and this would not mean the same in the table there.",
    "Fix the finding that keeps the session, then run again.",
)
TIED = Refusal(
    "tied",
    "It may share variables with code that was declined, so neither can change alone.",
    "Fix the finding that it names.",
)

ALL = (
    CUSTOM_GETTER,
    PARTITIONER,
    UNSUPPORTED_CREATOR,
    UNSUPPORTED_ARGUMENT,
    FOREIGN_CODE,
    UNTESTED_ASSUMPTION,
    SCOPE_STATE,
    UNSUPPORTED_READER,
    NOTHING_TO_READ,
    GRAPH_IN_USE,
    POLICY_VARIABLES,
    CONFLICTING_LAYERS,
    NEEDS_GRAPH,
    OUTSIDE_PATHS,
    TIED,
)
