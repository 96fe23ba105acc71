"""`tensorflow.contrib`, made of the modules that its parts moved to."""

import functools
import importlib
from typing import Any, Dict, Tuple

from ..context import internal, tf1
from . import cells, crf, optimizers, sequences
from .hparams import HParams
from .namespaces import Namespace
from .vocabulary import VocabularyProcessor

ROOT = "tensorflow.contrib"
_CELLS = ("tf.nn.rnn_cell", "tf.nn", "cells")
_OWN_HOMES = {"tf": tf1, "cells": cells, "sequences": sequences, "crf": crf, "opt": optimizers}
_FRAMEWORK = ("tf_slim", "tf.train", "tf")
# A package, and where its names are now. Its modules are found under a home in tf-slim.
HOMES: Dict[str, Tuple[str, ...]] = {
    "crf": ("crf",),
    "data": ("tf.data", "tf.data.experimental"),
    "distributions": ("tf.distributions",),
    "distributions.python.ops": ("tf.distributions",),
    "framework": _FRAMEWORK,
    "framework.python.framework.checkpoint_utils": ("tf.train",),
    "framework.python.ops": ("tf_slim", "tf_slim.ops"),
    "layers": ("tf_slim", "tf_slim.layers"),
    "layers.python.layers": ("tf_slim.layers",),
    "learn.preprocessing": (),
    "legacy_seq2seq": ("sequences",),
    "losses": ("tf_slim.losses",),
    "losses.python.losses": ("tf_slim.losses",),
    "metrics": ("tf_slim.metrics",),
    "opt": ("opt",),
    "rnn": _CELLS,
    "rnn.python.ops.core_rnn": _CELLS,
    "rnn.python.ops.core_rnn_cell": _CELLS,
    "rnn.python.ops.core_rnn_cell_impl": _CELLS,
    "rnn.python.ops.rnn_cell": _CELLS,
    "rnn.rnn_cell": _CELLS,
    "seq2seq": (),
    "slim": ("tf_slim",),
    "slim.nets": ("tf_slim.nets",),
    "slim.python.slim": ("tf_slim",),
    "training": ("tf_slim.training.training",),
    "training.python.training.hparam": (),
}
OWN_NAMES: Dict[str, Dict[str, Any]] = {
    "framework": {"nest": getattr(tf1, "nest", None)},
    "layers": {"embed_sequence": sequences.embed_sequence},
    "learn.preprocessing": {"VocabularyProcessor": VocabularyProcessor},
    "rnn.python.ops.core_rnn_cell_impl": {
        "_linear": functools.partial(cells._linear, names=("weights", "biases"))
    },
    "seq2seq": {"sequence_loss": sequences.sequence_loss_of_tensors},
    "training": {"HParams": HParams},
    "training.python.training.hparam": {"HParams": HParams},
}
# Private modules from which tf-slim reads names that have since moved out.
MOVED_OUT = {
    "framework.ops": ("IndexedSlices", "Tensor"),
    "layers.normalization": ("layers.BatchNormalization",),
    "ops.array_ops": ("stack", "unstack"),
    "ops.control_flow_ops": ("Assert", "case", "cond", "while_loop"),
}


class _Package(Namespace):
    """Its homes are imported when first used, since few programs need tf-slim."""

    def __init__(self, path: str, keras: Any) -> None:
        super().__init__(".".join(filter(None, [ROOT, path])), [], **OWN_NAMES.get(path, {}))
        vars(self).update(_path=path, _keras=keras)

    def __getattr__(self, name: str) -> Any:
        path = "{}.{}".format(self._path, name).lstrip(".")
        if path == "keras":
            return self._keras
        if _is_listed(path):
            return package(self._keras, path)
        if name.startswith("__") and name != "__all__":
            raise AttributeError(name)
        self._behind[:] = map(_home, HOMES.get(self._path, ()))
        try:
            return super().__getattr__(name)
        except AttributeError:
            found = _in_slim(path)
            if found is None:
                raise
            return found


@functools.lru_cache(maxsize=None)
def package(keras: Any, path: str = "") -> Any:
    return _Package(path, keras)


def module(keras: Any, path: str) -> Any:
    """What an import statement finds at a path under `contrib`. None if there is nothing."""
    if not path or _is_listed(path):
        return package(keras, path)
    first, *rest = path.split(".")
    if first == "keras":
        inside = rest[2:] if rest[:2] in (["python", "keras"], ["api", "keras"]) else rest
        return functools.reduce(lambda found, name: getattr(found, name, None), inside, keras)
    return _in_slim(path)


def _is_listed(path: str) -> bool:
    return any((listed + ".").startswith(path + ".") for listed in HOMES)


def _in_slim(path: str) -> Any:
    for listed in sorted(HOMES, key=len, reverse=True):
        for home in HOMES[listed] if path.startswith(listed + ".") else ():
            if home.startswith("tf_slim"):
                name = home + path[len(listed) :]
                try:
                    return _slim_module(name)
                except ModuleNotFoundError as error:
                    if error.name == "tf_slim":
                        raise
    return None


def _home(name: str) -> Any:
    top, *rest = name.split(".")
    return (
        _slim_module(name) if top == "tf_slim" else functools.reduce(getattr, rest, _OWN_HOMES[top])
    )


@functools.lru_cache(maxsize=None)
def _slim_module(name: str) -> Any:
    for private, paths in MOVED_OUT.items():
        for path in paths if internal(private) else ():
            vars(internal(private)).setdefault(path.rpartition(".")[2], _home("tf." + path))
    return importlib.import_module(name)
