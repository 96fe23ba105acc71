"""Which uses of TensorFlow in a file are TF1's."""

import ast
import contextlib
import functools
import itertools
import re
from collections.abc import Iterator

from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.project import Project, tf_name
from tfmigrate_rl.analysis.tf_api import signatures, tables
from tfmigrate_rl.analysis.tf_api.added_members import lacking_members, misfitting_calls
from tfmigrate_rl.analysis.tf_api.dimensions import dimension_members
from tfmigrate_rl.analysis.tf_api.makers import maker, makes_tensor
from tfmigrate_rl.analysis.tf_api.members import lost_members
from tfmigrate_rl.sources import magics
from tfmigrate_rl.sources.source import SourceError, is_notebook

Use = tuple[ast.AST, str]

_TF1_PACKAGES = (
    "tensorflow.compat.v1",
    "tensorflow.python.keras",  # a stale private copy, which does not mix with tf.keras
    "tensorflow.python.layers",
    "tensorflow.python.ops.variable_scope",
    "tensorflow.python.ops.rnn_cell",
    "tensorflow.python.ops.rnn_cell_impl",
    "tensorflow_estimator",
    "tf_slim",
)
# Keywords that no signature shows, since one version or the other takes them as **kwargs.
_HIDDEN_KEYWORDS = {
    "keras.optimizers.": ("lr", "decay"),
    "keras.layers.BatchNormalization": ("fused", "virtual_batch_size", "adjustment"),
    "keras.layers.": ("time_major", "dynamic"),
}
_HOLDS_A_PROGRAM = re.compile(r"%%(python|script +python|(write)?file\b.*\.py\b)")
_GRAPH_METHODS = ("eval", "run", "load", "initialized_value")
_KERAS_METHODS = ("predict_classes", "predict_proba", "_make_predict_function")


def tf1_uses(project: Project, module: Module) -> Iterator[Use]:
    """Each node that would fail on TF2 or needs `compat.v1`, with a name for messages."""
    for node, name in project.tf_references(module):
        if is_tf1_name(project.qualified(module, node)):
            yield node, f"tf.{name}" if name else "tf.compat.v1"
        elif isinstance(call := module.parent(node), ast.Call) and call.func is node:
            yield from ((call, f"tf.{name}({fault})") for fault in tf1_arguments(name, call))
        elif name == "train" and isinstance(call, ast.Call) and ast.unparse(call.func) == "getattr":
            # It picks an optimizer or a schedule.
            yield call, "getattr(tf.train, ...)"
    yield from _unused_imports(project, module)
    yield from _without_import(module)
    yield from _methods(project, module)
    yield from ((node, f"{cls}.{node.attr}") for node, cls in lost_members(project, module))
    yield from ((node, f"{cls}.{node.attr}") for node, cls in lacking_members(project, module))
    yield from misfitting_calls(project, module)
    if is_notebook(module.path):
        yield from _magics(project, module)
    yield from ((node, f"Dimension.{node.attr}") for node in dimension_members(project, module))


@functools.lru_cache(maxsize=1 << 14)
def is_tf1_name(dotted: str | None) -> bool:
    """Whether a full name goes through TF1's packages, or is missing from TF2 with Keras 3."""
    prefixes = tables.prefixes(dotted or "")
    if any(prefix in _TF1_PACKAGES or prefix in tables.gone_modules() for prefix in prefixes):
        return True
    if prefixes[0] not in ("tensorflow", "keras"):
        return False
    is_private = any(prefix in tables.private_homes() for prefix in prefixes)
    return is_private or not tables.tf2_has(prefixes[-1])


def tf1_arguments(name: str, call: ast.Call) -> list[str]:
    """What only TF1 accepts in this call of a function that both versions have."""
    keywords = [keyword.arg for keyword in call.keywords if keyword.arg]
    hidden = {w for start, ws in _HIDDEN_KEYWORDS.items() if name.startswith(start) for w in ws}
    faults = [f"{keyword}=" for keyword in keywords if keyword in hidden]
    pair = signatures.of_counterparts(name) or signatures.of_kept(name)
    if pair is None or pair[1].takes_any:
        return faults
    old, new = pair
    faults += [f"{k}=" for k in keywords if k in old.defaults and k not in new.defaults]
    if any(isinstance(argument, ast.Starred) for argument in call.args):
        return faults
    count = len(call.args)
    twice = set(keywords) & set(new.positional[:count]) - set(old.positional[:count])
    if twice or len(new.positional) < count <= len(old.positional):
        faults.append("arguments in TF1's order")
    return list(dict.fromkeys(faults))


def _unused_imports(project: Project, module: Module) -> Iterator[Use]:
    """An import that is used is reported through its uses."""
    for alias in module.nodes(ast.alias):
        statement = module.parent(alias)
        if isinstance(statement, ast.ImportFrom):
            dotted = None if statement.level else f"{statement.module}.{alias.name}".rstrip(".*")
        else:
            dotted = alias.name
        if dotted and is_tf1_name(dotted):
            bound = alias.asname or alias.name
            space = module.namespace(alias)
            uses = module.uses(space.owner_of(bound) or space, bound)
            if not uses or tf_name(project.qualified(module, uses[0])) is None:
                yield alias, f"import of {dotted}"


def _without_import(module: Module) -> Iterator[Use]:
    """No rule knows what such a `tf` is, as in a file that another runs with `exec`."""
    if "*" not in module.globals.bindings:
        for name in (x for x in module.names_by_id.get("tf", ()) if not module.bindings(x)):
            whole = ast.unparse(node := module.with_attributes(name))
            if is_tf1_name("tensorflow" + whole.removeprefix("tf")):
                yield node, f"{whole}, where nothing imports `tf`"


def _magics(project: Project, module: Module) -> Iterator[Use]:
    """No rule sees these, since each is hidden behind a `pass`."""
    lines = module.text.split("\n")
    for node in module.nodes(ast.Pass):
        cell = itertools.takewhile(bool, map(magics.hidden, lines[node.lineno - 1 :]))
        magic, *body = [line for (line,) in cell] or [""]
        if re.match(r"%tensorflow_version +1", magic):
            yield node, magic.strip()
        elif _HOLDS_A_PROGRAM.match(magic):
            with contextlib.suppress(SourceError):
                inner = Module(module.path.with_suffix(".cell"), "\n".join(body))
                alone = Project({inner.path: inner}, project.imports, frozenset())
                if use := next(tf1_uses(alone, inner), None):
                    yield node, f"{use[1]} under {magic.strip()}"


def _methods(project: Project, module: Module) -> Iterator[Use]:
    for call in module.nodes(ast.Call):
        if not isinstance(call.func, ast.Attribute):
            continue
        method, receiver = call.func.attr, call.func.value
        keywords = {keyword.arg for keyword in call.keywords}
        if method in ("run", "eval") and "feed_dict" in keywords:
            yield call, f"{method}(feed_dict=)"
        elif method == "eval" and "session" in keywords:
            yield call, "eval(session=)"
        elif _may_be_gone(method) and (owner := _owner(project, module, receiver, method)):
            yield call, f"{owner}.{method}"


@functools.lru_cache(maxsize=1 << 14)
def _may_be_gone(method: str) -> bool:
    owners = ("data.Dataset", "keras.Model", "keras.optimizers.Adam")
    gone = any(method in tables.gone_members(owner) for owner in owners)
    return gone or method in _GRAPH_METHODS or method in _KERAS_METHODS


def _owner(project: Project, module: Module, receiver: ast.expr, method: str) -> str | None:
    """The TensorFlow class of the receiver, if that class has lost the method."""
    if isinstance(receiver, ast.Attribute) and receiver.attr in ("initializer", "op"):
        receiver = receiver.value
    made_by = maker(project, module, receiver) or ""
    if makes_tensor(made_by):
        # `strategy.run` and its like are reached through a function too.
        is_op = not made_by.startswith(("distribute.", "saved_model.", "train.load", "function"))
        return "Tensor" if is_op and method in _GRAPH_METHODS else None
    if made_by.startswith("data."):
        return "Dataset" if method in tables.gone_members("data.Dataset") else None
    if made_by.startswith(("keras.Model", "keras.Sequential", "keras.models.")):
        return "Model" if method in (*tables.gone_members("keras.Model"), *_KERAS_METHODS) else None
    if made_by.startswith("keras.layers.") and method != "reset_states":
        return "Layer" if method in tables.gone_members("keras.layers.Layer") else None
    if made_by.startswith("keras.optimizers."):
        return "Optimizer" if method in tables.gone_members("keras.optimizers.Adam") else None
    return None
