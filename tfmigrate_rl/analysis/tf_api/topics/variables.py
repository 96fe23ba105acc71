"""Variables, the scopes that name them, and the collections that list them."""

from tfmigrate_rl.analysis.tf_api.entries import Effect, Entry, NamePattern, Role, declare
from tfmigrate_rl.analysis.tf_api.forms import Scoped

_FRAMEWORK = ("contrib.slim.", "contrib.framework.")
_ALL = Scoped("support.scoped_variables", "variables")
_TRAINABLE = Scoped("support.scoped_variables", "trainable_variables")
_PENALTIES = "regularization_losses"

ENTRIES = [
    Entry("Variable", Role.VARIABLE, Scoped("support.listed_variable"), Effect.CREATES_VARIABLES),
    Entry(
        "get_variable",
        Role.NAMED_VARIABLE,
        Scoped("support.scoped_variable"),
        Effect.CREATES_VARIABLES | Effect.BY_SCOPE,
    ),
    Entry("variable_scope", Role.SCOPE, Scoped("support.weight_scope")),
    Entry("VariableScope", Role.SCOPE_OBJECT, Scoped("support.absolute_scope")),
    Entry("get_variable_scope", Role.SCOPE_OBJECT, Scoped("support.current_scope")),
    Entry("make_template", Role.TEMPLATE, Scoped("support.scoped_template")),
    *declare("arg_scope", Role.ARG_SCOPE, Scoped("support.layer_defaults"), below=_FRAMEWORK),
    *declare("add_arg_scope", Role.ARG_SCOPE, Scoped("support.takes_defaults"), below=_FRAMEWORK),
    Entry("get_collection", Role.COLLECTION, Scoped("support.scoped_variables")),
    Entry("get_collection_ref", Role.COLLECTION),
    *declare("global_variables all_variables", Role.VARIABLE_LIST, _ALL),
    *declare("get_variables", Role.VARIABLE_LIST, _ALL, below=_FRAMEWORK),
    Entry("trainable_variables", Role.VARIABLE_LIST, _TRAINABLE),
    *declare("get_trainable_variables", Role.VARIABLE_LIST, _TRAINABLE, below=_FRAMEWORK),
    *declare(
        "losses.get_regularization_losses",
        Role.PENALTY_LIST,
        Scoped("support.regularization_losses", _PENALTIES),
        below=("", "contrib.", "contrib.slim."),
    ),
    Entry(
        "losses.get_regularization_loss",
        Role.PENALTY_SUM,
        Scoped("support.regularization_loss", _PENALTIES),
    ),
]
PATTERNS = [
    NamePattern(r"keras\.backend\.variable", Role.VARIABLE, Effect.CREATES_VARIABLES),
    NamePattern(
        r"(?!keras\.)(.*\.)?((get_)?model_variables|moving_average_variables|get_unique_variable"
        r"|get_variables_(to_restore|by_name|by_suffix)|get_total_loss|init_from_checkpoint"
        r"|create_train_op|optimize_loss)",
        Role.COLLECTION_USER,
    ),
]
