"""Flags, logging, files and the other helpers that never were a part of a graph."""

from tfmigrate_rl.analysis.tf_api.entries import Entry, NamePattern, Role, declare
from tfmigrate_rl.analysis.tf_api.forms import Adapted, Carried, Recipe, Renamed
from tfmigrate_rl.analysis.tf_api.tables import words

LOGGING = ("logging", "python.platform.tf_logging")
_LOGGER_METHODS = {
    **{name: name for name in words("debug info warning error fatal log")},
    "warn": "warning",
    "vlog": "log",
    "set_verbosity": "setLevel",
    "get_verbosity": "getEffectiveLevel",
}
_LEVELS = {**{name: name for name in words("DEBUG INFO ERROR FATAL")}, "WARN": "WARNING"}


def _file(old: str, new: str, **renames: str) -> Entry:
    return Entry(f"gfile.{old}", Role.HOST, Carried(f"tf.io.gfile.{new}", renames))


ENTRIES = [
    Entry("app.run", Role.MAIN, Renamed("support.run_main")),
    *(
        Entry(f"{home}.{old}", Role.HOST, Adapted("tf.get_logger", Recipe.LOGGER, detail=new))
        for home in LOGGING
        for old, new in _LOGGER_METHODS.items()
    ),
    *(
        Entry(f"{home}.{old}", Role.HOST, Adapted("", Recipe.LOG_LEVEL, detail=new))
        for home in LOGGING
        for old, new in _LEVELS.items()
    ),
    _file("Copy", "copy", oldpath="src", newpath="dst"),
    _file("Rename", "rename", oldname="src", newname="dst"),
    _file("DeleteRecursively", "rmtree", dirname="path"),
    _file("Exists", "exists", filename="path"),
    _file("Glob", "glob", filename="pattern"),
    _file("IsDirectory", "isdir", dirname="path"),
    _file("ListDirectory", "listdir", dirname="path"),
    _file("MakeDirs", "makedirs", dirname="path"),
    _file("MkDir", "mkdir", dirname="path"),
    _file("Remove", "remove", filename="path"),
    _file("Stat", "stat", filename="path"),
    _file("Walk", "walk", in_order="topdown"),
    Entry("gfile.FastGFile", Role.HOST, Renamed("tf.io.gfile.GFile")),
    *declare(
        "name_scope keras.backend.name_scope",
        Role.HOST,
        Adapted("tf.name_scope", Recipe.NAME_SCOPE),
    ),
    *declare("set_random_seed random.set_random_seed", Role.HOST, Renamed("support.set_seed")),
    *declare(
        "read_data_sets",
        Role.HOST,
        Renamed("support.read_mnist"),
        below=[
            "examples.tutorials.mnist.input_data.",
            "contrib.learn.python.learn.datasets.mnist.",
        ],
    ),
    Entry("contrib.training.HParams", Role.HOST, Renamed("support.HParams")),
    Entry("SparseTensorValue", Role.HOST, Renamed("support.SparseArray")),
    Entry("contrib.slim.model_analyzer.analyze_vars", Role.HOST, Renamed("support.analyze_vars")),
    *(
        Entry(f"contrib.learn.preprocessing.{name}", Role.HOST, Renamed(f"support.{name}"))
        for name in ("VocabularyProcessor", "VocabularyProcessor.restore")
    ),
    *declare(
        "tf_record_iterator",
        Role.HOST,
        Carried("support.read_records"),
        below=["io.", "python_io."],
    ),
    Entry("train.summary_iterator", Role.HOST, Renamed("support.read_events")),
    Entry(
        "train.NewCheckpointReader",
        Role.HOST,
        Carried("tf.train.load_checkpoint", {"filepattern": "ckpt_dir_or_file"}),
    ),
    Entry("Dimension", Role.HOST, Adapted("", Recipe.DIMENSION)),
    Entry("contrib.framework.nest.is_sequence", Role.HOST, Renamed("tf.nest.is_nested")),
    Entry("contrib.framework.is_tensor", Role.HOST, Renamed("tf.is_tensor")),
    Entry("contrib.util.constant_value", Role.HOST, Renamed("tf.get_static_value")),
    Entry("contrib.util.make_ndarray", Role.HOST, Renamed("tf.make_ndarray")),
    Entry("contrib.util.make_tensor_proto", Role.HOST, Renamed("tf.make_tensor_proto")),
    Entry("contrib.eager.GradientTape", Role.HOST, Renamed("tf.GradientTape")),
    Entry("contrib.eager.Checkpoint", Role.HOST, Renamed("tf.train.Checkpoint")),
    Entry("contrib.eager.executing_eagerly", Role.HOST, Renamed("tf.executing_eagerly")),
    Entry("contrib.data.AUTOTUNE", Role.HOST, Renamed("tf.data.AUTOTUNE")),
    *declare(
        "device as_dtype is_tensor random.set_seed executing_eagerly init_scope "
        "get_current_name_scope",
        Role.HOST,
    ),
    *declare(
        "latest_checkpoint get_checkpoint_state load_checkpoint list_variables load_variable",
        Role.HOST,
        below=["train."],
    ),
    *declare("clear_session floatx epsilon int_shape", Role.HOST, below=["keras.backend."]),
]
PATTERNS = [
    NamePattern(
        r"(keras\.(utils|optimizers|preprocessing|datasets|constraints|callbacks)"
        r"|config|io\.gfile|errors|test|compat|autograph)\..*|get_logger.*",
        Role.HOST,
    ),
]
