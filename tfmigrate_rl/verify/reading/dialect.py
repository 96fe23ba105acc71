"""Reads which TensorFlow and RLlib the original was written for."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Mapping
from typing import Any

from tfmigrate_rl.model.verdicts import SUPPORT_MODULE
from tfmigrate_rl.verify.reading.changed_lines import Changes
from tfmigrate_rl.verify.reading.code import Code, dotted, imported_modules, words

GRAPH_WORDS = frozenset(
    {"Session", "InteractiveSession", "placeholder", "get_variable", "variable_scope", "sess"}
    | {"get_session", "_sess", "register_variables", "disable_v2_behavior", "get_default_session"}
)
EAGER_WORDS = frozenset({"GradientTape", "numpy", "function"})
POLICY_WORDS = frozenset({"_sess", "get_session", "model"})
TF1_WORDS = frozenset(
    {"Session", "InteractiveSession", "placeholder", "feed_dict", "get_variable", "variable_scope"}
    | {"get_collection", "contrib", "register_variables", "get_default_session", "get_session"}
    | {"global_variables_initializer", "make_template"}
)
OLD_KERAS_ARGUMENTS = frozenset(
    {"border_mode", "subsample", "dim_ordering", "nb_epoch", "nb_filter", "nb_col", "init"}
    | {"lr", "decay", "batch_input_shape"}
)
_OLD_KERAS_MODULE = re.compile(
    r"keras\.(layers\.[a-z_]+\.|engine|objectives|utils\.\w+_utils|backend|optimizers\.[a-z]+$)"
)
_OLD_KERAS_WORDS = frozenset(
    {"get_updates", "_make_predict_function", "predict_classes", "predict_proba", "fit_generator"}
)
_OLD_KERAS_CALL = re.compile(
    r"save_weights\(.*(?<!\.weights)\.h(df)?5|Model\((in|out)put=|Dense\(.*output_dim="
    r"|model\.save\(.*\.(?!h5|hdf5|keras)\w+'\)"
)
_BEFORE_1_0 = re.compile(
    r"\b(tf|tensorflow)\.((mul|sub|neg|inv|select|(un)?pack|batch_mat\w+|complex_abs|nn\.rnn)\b"
    r"|(array|math)_ops|batch_cholesky|concat_v2|list_diff|nn\.(bidirectional_rnn|deconv2d|seq2seq)"
    r"|\w+_summar(y|ies)\(|train\.SummaryWriter|(concat|split)\((\d|concat_dim|split_dim))"
    r"|(?s:\A(?=.*\bplaceholder\().*_cross_entropy_with_logits\((?!\w+=))"
)
_KERAS_FUNCTION = re.compile(r"\b(K|backend)\.function$")
_SAYS_NOTHING = re.compile(r"^compat|^python|__version__")
# What code that was left as it was says on today's TensorFlow and Ray.
OUT_OF_DATE = re.compile(
    r"module '(tensorflow|keras|tf_keras|numpy|ray)\S*' has no attr|not available with Keras 3"
    r"|No module named '(tensorflow|keras|ray)\.|cannot import name .* from '(tensorflow|keras|ray)"
    r"|when eager execution is enabled|not compatible with eager execution"
    r"|removed in the NumPy|keyword argument '(newshape|interpolation|normed)'|inhomogeneous shape"
    r"|arrays to stack must be|Unable to avoid copy|mode of fromstring|np.sum\(generator\)"
    r"|Argument\(s\) not recognized|Unrecognized keyword arguments passed to|must end in `"
)
_READ_UPDATES = frozenset({"UPDATE_OPS", "create_train_op", "optimize_loss"})


def read_dialect(code: Code, paths: Iterable[str]) -> dict[str, Any]:
    """What the probe needs to show the original a TensorFlow that it knows."""
    files = sorted(_with_keras_users(code, list(paths)))
    trees = [code.tree(path) for path in files]
    names = {name for tree in trees for name in _tensorflow_names(tree)}
    return {
        "names": sorted(name for name in names if not _SAYS_NOTHING.search(name)),
        "before_1_0": any(_BEFORE_1_0.search(ast.unparse(tree)) for tree in trees),
        "knows_tf2": any(name.startswith("compat.v") for name in names)
        or any("tf1" in words(tree) for tree in trees),
        "standalone_keras": "keras" in code.packages(files)
        and not any(name.startswith(("keras", "python.keras")) for name in names),
        "imports_keras": "keras" in code.packages(files)
        or any(name.startswith("python.keras") for name in names),
        "old_keras": any(map(_has_old_keras, trees)),
        "speaks_of_graphs": any(
            _speaks_of_graphs(tree) or "compat" in words(tree) for tree in trees
        ),
        "one_value": any(
            isinstance(target, ast.Name) for tree in trees for target in _import_targets(tree)
        ),
        "registers": any("register_variables" in words(tree) for tree in trees),
        "reads_updates": any(_READ_UPDATES & words(tree) for tree in trees),
    }


def _with_keras_users(code: Code, paths: list[str]) -> set[str]:
    """A file of Keras layers may not show its age, which is that of the scripts that use it."""
    own = code.closure(paths)
    if "keras" not in code.packages(own):
        return own
    users = (path for path in code.files if not code.imports(path).isdisjoint(paths))
    return code.closure([*paths, *users])


def runs_in_a_graph(code: Code, paths: Iterable[str]) -> bool:
    trees = [code.tree(path) for path in code.closure(list(paths))]
    nodes = (n for tree in trees for n in ast.walk(tree) if isinstance(n, ast.Attribute))
    attributes = {n.attr for n in nodes if not _KERAS_FUNCTION.search(dotted(n))}
    return any(map(_speaks_of_graphs, trees)) or EAGER_WORDS.isdisjoint(attributes)


def _has_old_keras(tree: ast.Module) -> bool:
    is_imported = any(_OLD_KERAS_MODULE.match(name) for name, _ in imported_modules(tree))
    keywords = {node.arg for node in ast.walk(tree) if isinstance(node, ast.keyword)}
    is_said = OLD_KERAS_ARGUMENTS & keywords or _OLD_KERAS_WORDS & set(words(tree))
    return bool(is_imported or is_said or _OLD_KERAS_CALL.search(ast.unparse(tree)))


def _speaks_of_graphs(tree: ast.Module) -> bool:
    return not GRAPH_WORDS.isdisjoint(words(tree))


def needs_rllib(code: Code, paths: Iterable[str]) -> bool:
    paths = list(paths)
    modules = [
        name for path in code.closure(paths) for name, _ in imported_modules(code.tree(path))
    ]
    if any(name.startswith("ray.rllib") for name in modules):
        return True
    # An environment that an RLlib script imports is run as that script would run it.
    environments = {x for x in code.closure(paths) if "gym" in code.packages([x])}
    users = [x for x, text in code.files.items() if b"ray.rllib" in text] if environments else []
    if not environments.isdisjoint(code.closure(users)):
        return True
    # A function may be given a policy without ever importing RLlib.
    return any(
        isinstance(node, ast.Attribute)
        and dotted(node.value) == "policy"
        and node.attr in POLICY_WORDS
        for path in paths
        for definition in code.definitions(path).values()
        if isinstance(definition, ast.FunctionDef) and "policy" in words(definition.args)
        for node in ast.walk(definition)
    )


def holds_tf1(code: Code, path: str) -> bool:
    files = [file for file in code.closure([path]) if not file.endswith(SUPPORT_MODULE)]
    nodes = [node for file in files for node in ast.walk(code.tree(file))]
    used = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    used |= {node.arg for node in nodes if isinstance(node, ast.keyword) and node.arg}
    used |= {part for n in nodes if isinstance(n, ast.alias) for part in n.name.split(".")}
    return not TF1_WORDS.isdisjoint(used)


def is_unfinished(new: Code, changes: Changes, path: str, error: Mapping[str, Any]) -> bool:
    """Whether an error of the migrated code may come from what has not been migrated yet."""
    is_in_old_code = bool(error["lines"]) and not changes.is_written(error["lines"][-1])
    return holds_tf1(new, path) or (is_in_old_code and bool(OUT_OF_DATE.search(error["message"])))


def _import_targets(tree: ast.Module) -> list[ast.expr]:
    """What the result of RLlib's `try_import_tf()` is assigned to."""
    return [
        node.targets[0]
        for node in ast.walk(tree)
        if isinstance(node, ast.Assign)
        and isinstance(node.value, ast.Call)
        and dotted(node.value.func).endswith("try_import_tf")
    ]


def _tensorflow_names(tree: ast.Module) -> set[str]:
    """Dotted names, less the `tensorflow.`, that the file reads from the top-level module."""
    aliases = {
        alias.asname or "tensorflow"
        for node in ast.walk(tree)
        if isinstance(node, ast.Import)
        for alias in node.names
        if alias.name == "tensorflow"
    }
    for target in _import_targets(tree):
        aliases.update(map(dotted, getattr(target, "elts", [])[1:2] or [target]))
    chains = [dotted(node) for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    names = {rest for start, _, rest in (c.partition(".") for c in chains) if start in aliases}
    imported = (name.partition(".") for name, level in imported_modules(tree) if not level)
    return names | {rest for start, _, rest in imported if start == "tensorflow" and rest}
