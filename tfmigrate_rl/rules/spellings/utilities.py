"""Flags, logging, files, and the helpers in `contrib` that moved into TensorFlow itself."""

import ast

from tfmigrate_rl.analysis.tf_api import tables
from tfmigrate_rl.analysis.tf_api.tables import Signature
from tfmigrate_rl.editing.calls import EditableCall
from tfmigrate_rl.rules.spellings.losses import CONTRIB_LAYERS
from tfmigrate_rl.rules.spellings.signatures import carried_over, mapped, renamed
from tfmigrate_rl.rules.spellings.site import File, Handler, Respelling, Site, words

_FLAGS = ("flags", "app.flags", "python.platform.flags")
_OLD_FLAG_KEYWORDS = {"flag_name": "name", "default_value": "default", "docstring": "help"}
_LEVELS = {"DEBUG": "debug", "INFO": "info", "WARN": "warning", "ERROR": "error", "FATAL": "fatal"}
_LOGGING = ("logging", "python.platform.tf_logging")
_LOGGER_METHODS = {
    **{name: name for name in words("debug info warning error fatal log")},
    "warn": "warning",
    "vlog": "log",
    "set_verbosity": "setLevel",
    "get_verbosity": "getEffectiveLevel",
}
# The old function, the new one, and each old parameter with its new name.
_FILES = (
    ("Copy", "copy", "oldpath:src newpath:dst overwrite:overwrite"),
    ("Rename", "rename", "oldname:src newname:dst overwrite:overwrite"),
    ("DeleteRecursively", "rmtree", "dirname:path"),
    ("Exists", "exists", "filename:path"),
    ("Glob", "glob", "filename:pattern"),
    ("IsDirectory", "isdir", "dirname:path"),
    ("ListDirectory", "listdir", "dirname:path"),
    ("MakeDirs", "makedirs", "dirname:path"),
    ("MkDir", "mkdir", "dirname:path"),
    ("Remove", "remove", "filename:path"),
    ("Stat", "stat", "filename:path"),
    ("Walk", "walk", "top:top in_order:topdown"),
)
_CONTRIB_HOMES = {
    "contrib.signal": "signal",
    "contrib.framework.nest": "nest",
    "contrib.linalg": "linalg",
}
_MOVED = {
    "gfile.FastGFile": "io.gfile.GFile",
    "contrib.framework.nest.is_sequence": "nest.is_nested",
    "contrib.framework.sort": "sort",
    "contrib.framework.argsort": "argsort",
    "contrib.framework.is_tensor": "is_tensor",
    "contrib.util.constant_value": "get_static_value",
    "contrib.util.make_ndarray": "make_ndarray",
    "contrib.util.make_tensor_proto": "make_tensor_proto",
    "contrib.eager.Variable": "Variable",
    "contrib.eager.GradientTape": "GradientTape",
    "contrib.eager.Checkpoint": "train.Checkpoint",
    "contrib.eager.py_func": "py_function",
    "contrib.eager.executing_eagerly": "executing_eagerly",
    "contrib.data.AUTOTUNE": "data.AUTOTUNE",
}


def by_prefix(site: Site) -> Respelling | None:
    """For names whose whole namespace moved."""
    for prefix in tables.prefixes(site.name):
        rest = site.name[len(prefix) :]
        if prefix in _FLAGS and rest:
            return _flag(site, prefix, rest)
        home = _CONTRIB_HOMES.get(prefix)
        if home and rest and tables.tf2_has(f"tensorflow.{home}{rest}"):
            return Respelling(f"tf.{home}{rest}")
    return None


def _flag(site: Site, home: str, rest: str) -> Respelling | None:
    if site.start.startswith(f"{home}.FLAGS"):
        return None  # it goes through a variable, whose assignment is respelled
    if rest.startswith(".FLAGS"):
        return Respelling("support.lazy_flags" + rest.removeprefix(".FLAGS"))
    by_alias = site.start == home and _flags_alias(site.file, site.root) is not None
    target = f"{ast.unparse(site.root)}{rest}" if by_alias else f"absl.flags{rest}"
    keywords = {keyword.arg for keyword in site.call.keywords} if site.call else set()
    if keywords.isdisjoint(_OLD_FLAG_KEYWORDS):
        return Respelling(target)

    def edit(call: EditableCall) -> None:
        for old, new in _OLD_FLAG_KEYWORDS.items():
            call.rename(old, new)

    return Respelling(target, edit=edit)


def _flags_alias(file: File, name: ast.expr) -> ast.Assign | None:
    """The statement `flags = tf.app.flags` that binds this name."""
    value = file.module.value(name) if isinstance(name, ast.Name) else None
    statement = file.module.parent(value) if value else None
    if value and isinstance(statement, ast.Assign) and len(statement.targets) == 1:
        return statement if file.project.tf(file.module, value) in _FLAGS else None
    return None


def import_flags(file: File) -> None:
    """`flags = tf.app.flags` becomes an import under the same name."""
    for statement in file.module.nodes(ast.Assign):
        name = statement.targets[0]
        if isinstance(name, ast.Name) and _flags_alias(file, name):
            alias = "" if name.id == "flags" else f" as {name.id}"
            editor = file.step.editor(file.module)
            editor.replace_statement(statement, f"from absl import flags{alias}")
            file.step.fixed(file.module, statement, "`tf.app.flags` is now `absl.flags`")


def _logger(site: Site) -> Respelling:
    method = _LOGGER_METHODS[site.name.rpartition(".")[2]]
    level = _level_given(site.file, site.call)
    if method == "log" and level:

        def edit(call: EditableCall) -> None:
            call.pop("level", shift=True)

        return Respelling(f"tf.get_logger().{_LEVELS[level]}", ("level",), edit, portable=True)
    return Respelling(f"tf.get_logger().{method}", portable=True)


def _level_given(file: File, call: ast.Call | None) -> str | None:
    name = file.project.tf(file.module, call.args[0]) if call and call.args else None
    home, _, level = (name or "").rpartition(".")
    return level if home in _LOGGING and level in _LEVELS else None


def _level(site: Site) -> Respelling:
    level = site.name.rpartition(".")[2].replace("WARN", "WARNING")
    call = site.file.module.parent(site.node)
    called = site.file.project.tf_call(site.file.module, call) or ""
    if called.endswith((".set_verbosity", "logging.log", "logging.vlog")):
        return Respelling(site.file.string(level))
    return Respelling(f"{site.file.step.library(site.file.module, 'logging')}.{level}")


def _file_function(new: str, parameters: str) -> Handler:
    renames = dict(pair.split(":") for pair in parameters.split())
    before, after = (
        Signature.parse(" ".join(f"{name}=?" for name in names))
        for names in (renames, renames.values())
    )
    return lambda site: carried_over(site, f"tf.io.gfile.{new}", before, after, renames=renames)


def _one_hot(site: Site) -> Respelling:
    old = "labels num_classes on_value=1.0 off_value=0.0 outputs_collections=None scope=None"
    new = "indices depth on_value=None off_value=None"
    renames = {"labels": "indices", "num_classes": "depth"}
    before, after = Signature.parse(old), Signature.parse(new)
    return carried_over(site, "tf.one_hot", before, after, renames=renames)


HANDLERS: dict[str, Handler] = {
    "app.run": renamed("support.run_main"),
    **{f"{home}.{name}": _logger for home in _LOGGING for name in _LOGGER_METHODS},
    **{f"{home}.{name}": _level for home in _LOGGING for name in _LEVELS},
    **{f"gfile.{old}": _file_function(new, parameters) for old, new, parameters in _FILES},
    **{old: renamed(f"tf.{new}") for old, new in _MOVED.items()},
    **{f"{home}one_hot_encoding": _one_hot for home in CONTRIB_LAYERS},
    **{
        f"{home}softmax": mapped("tf.nn.softmax", "logits scope=None", "logits")
        for home in CONTRIB_LAYERS
    },
}
