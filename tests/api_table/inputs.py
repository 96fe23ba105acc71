"""The names that a call in `specs/` may use. It runs on both TensorFlows, from Python 3.7 on.

Each array is given as a tensor. A suffix gives another dtype, rank or type of it: `x_f64`, `x_r3`.
"""

import os
import tempfile

import numpy as np


def wave(*shape, phase=0.0):
    return np.sin(np.arange(np.prod(shape)) * 1.7 + 0.4 + phase).reshape(shape).astype("float32")


def _shares(*shape, phase=0.0):
    return 0.5 + 0.4 * wave(*shape, phase=phase)


def _whole(values):
    return np.array(values, "int32")


_X = 2 * wave(3, 3) + np.eye(3, dtype="float32")
ARRAYS = {
    "x": _X,
    "y": 1.5 * wave(3, 3, phase=1.0),
    "p": _shares(3, 3),
    "q": _shares(3, 3, phase=2.0),
    "vector": wave(3, phase=0.5),
    "scalar": np.float32(0.7),
    "column": np.array([[2.0], [0.0], [0.5]], "float32"),
    "onehot": np.eye(3, dtype="float32")[[2, 0, 1]],
    "definite": _X @ _X.T + np.eye(3, dtype="float32"),
    "cube": wave(3, 3, 3),
    "sequence": wave(2, 4, 3),
    "image": _shares(2, 4, 4, 3),
    "picture": _shares(1, 24, 24, 1),
    "volume": wave(2, 3, 3, 3, 3),
    "kernel1": wave(2, 3, 3, phase=1.0),
    "kernel": wave(2, 2, 3, 3, phase=1.0),
    "kernel3": wave(2, 2, 2, 3, 3, phase=1.0),
    "boxes": np.array([[0, 0, 0.6, 0.6], [0.1, 0.1, 0.7, 0.6], [0.5, 0.4, 1.2, 1]], "float32"),
    "waves": (wave(4, 4, 4) + 1j * wave(4, 4, 4, phase=1.0)).astype("complex64"),
    "ints": _whole([[7, -7, 2], [0, 5, -3], [1, 1, 4]]),
    "counts": _whole([[2, 3, 1], [1, 2, 2], [3, 1, 4]]),
    "ids": _whole([2, 0, 1]),
    "segments": _whole([0, 0, 1]),
    "pairs": _whole([[0, 1], [2, 2], [1, 0]]),
    "pixels": (255 * _shares(8, 8, 3)).astype("uint8"),
    "mask": np.array([True, False, True]),
    "flags": _X > 0,
    "words": np.array([[b"a b", b" Cd\xc3\xa9"], [b"12", b"e,f"]], object),
}
_DTYPES = {"f64": "float64", "f16": "float16", "i32": "int32", "i64": "int64"}
_RANKS = {"r0": lambda a: a.flat[1], "r1": lambda a: a[1], "r3": lambda a: np.stack([a, a[::-1]])}
UNTOUCHED = "np"
"""The suffix of those that stay arrays, in NumPy's usual dtypes."""


def array(name):
    base, _, suffix = name.partition("_")
    value = ARRAYS[base]
    if suffix in _RANKS:
        return np.asarray(_RANKS[suffix](value))
    if suffix == UNTOUCHED:
        return value.astype({"f": "float64", "i": "int64"}.get(value.dtype.kind, value.dtype))
    return np.asarray(
        (value * 3 if suffix == "i32" else value).astype(_DTYPES.get(suffix, value.dtype))
    )


def folder(tf):
    """It holds `a.txt`, `b.txt` and `sub/c.txt`, and is the working directory."""
    os.chdir(tempfile.mkdtemp(dir=os.environ["SCRATCH"]))
    os.mkdir("sub")
    for name in ("a.txt", "b.txt", "sub/c.txt"):
        with open(name, "w") as file:
            file.write(name + "\nsecond\n")
    return "."


def files(tf):
    def contents(*_):
        paths = sorted(
            os.path.join(top, x) for top, dirs, names in os.walk(".") for x in dirs + names
        )
        return [(path, os.path.isfile(path) and os.path.getsize(path)) for path in paths]

    return contents


def sparse(tf):
    return tf.SparseTensor([[0, 0], [0, 2], [2, 1]], [1.5, -2.0, 3.0], [3, 3])


def sparse_ids(tf):
    return tf.SparseTensor([[0, 0], [0, 1], [2, 0]], tf.constant([1, 2, 1], tf.int64), [3, 3])


def applied(tf):
    """All that a Keras layer gives: its outputs, losses and constrained weights."""

    def apply(layer, *inputs, **options):
        outputs = layer(*inputs, **options)
        constrained = [x.constraint(x) for x in layer.weights if getattr(x, "constraint", None)]
        penalty = tf.add_n([tf.constant(0.0), *layer.losses])
        return outputs, penalty, constrained, len(layer.trainable_weights)

    return apply


def measured(tf):
    def measure(metric, *batch):
        with tf.control_dependencies([] if tf.executing_eagerly() else [tf.group(metric(*batch))]):
            if tf.executing_eagerly():
                metric.update_state(*batch)
            return tf.stop_gradient(metric.result())

    return measure


def logged(tf):
    """What a function sends to TensorFlow's logger."""

    def capture(function):
        logger, records = tf.get_logger(), []
        level, keep = logger.level, lambda x: records.append((x.levelno, x.getMessage()))
        logger.setLevel(1)
        logger.addFilter(keep)
        try:
            result = function()
            return result, [x for x in records if "is deprecated" not in x[1]], logger.level
        finally:
            logger.removeFilter(keep)
            logger.setLevel(level)

    return capture


MADE = {
    each.__name__: each for each in (folder, files, sparse, sparse_ids, applied, measured, logged)
}


def is_input(name):
    return name in MADE or name.partition("_")[0] in ARRAYS
