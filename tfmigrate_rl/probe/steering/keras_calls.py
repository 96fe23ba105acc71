"""Stands between the project and a Keras model's `fit`, `predict` and their like."""

import collections
import inspect
from typing import Any, Dict

import numpy as np

from ..context import FRAMEWORKS, tf
from ..stand_ins import feeds
from ..stand_ins.unknown import Unknowns

METHODS = ("fit", "evaluate", "predict", "train_on_batch", "test_on_batch", "predict_on_batch")
# So many predictions of each model are made in full, since that may fail where a batch would not.
FULL_PREDICTIONS = 3
BATCH_SIZE = 32


class KerasCalls:
    def __init__(self) -> None:
        self.fits = 0
        self._predictions: Dict[int, int] = collections.Counter()

    def prepared(self, method: Any) -> Any:
        """The method as it is, unless it is one of Keras's own."""
        is_keras = inspect.ismethod(method) and method.__module__.partition(".")[0] in FRAMEWORKS
        if not (is_keras and "x" in inspect.signature(method).parameters):
            return method

        def call(*args: Any, **kwargs: Any) -> Any:
            try:
                bound = inspect.signature(method).bind(*args, **kwargs)
            except TypeError:
                return method(*args, **kwargs)
            if Unknowns.exist:
                feeds.fill_for_keras(method.__self__, bound.arguments)
            if method.__name__ == "predict" and self._is_one_batch(method, bound.arguments):
                return method.__self__.predict_on_batch(bound.arguments["x"])
            if method.__name__ in ("fit", "evaluate"):
                self.fits += 1
            if "shuffle" in bound.signature.parameters and _shuffle(bound.arguments):
                return method(*bound.args, **bound.kwargs, shuffle=False)
            return method(*bound.args, **bound.kwargs)

        return call

    def _is_one_batch(self, predict: Any, given: Dict[str, Any]) -> bool:
        """Keras 3 takes a hundred times as long to set up a prediction as to make it."""
        self._predictions[id(predict.__self__)] += 1
        arrays = tf.nest.flatten(given.get("x"))
        return (
            self._predictions[id(predict.__self__)] > FULL_PREDICTIONS
            and predict.__module__.startswith("keras.src.backend")
            and set(given) <= {"x", "batch_size", "verbose"}
            and all(isinstance(x, np.ndarray) and x.dtype.kind == "f" for x in arrays)
            and all(x.ndim > 1 for x in arrays)
            and len({len(x) for x in arrays}) == 1
            and 0 < len(arrays[0]) <= (given.get("batch_size") or BATCH_SIZE)
        )


def _shuffle(given: Dict[str, Any]) -> bool:
    """Each Keras shuffles in a way of its own, so arrays are put in another order beforehand."""
    data = {n: given[n] for n in ("x", "y", "sample_weight") if given.get(n) is not None}
    arrays = tf.nest.flatten(data)
    is_plain = arrays and all(isinstance(each, np.ndarray) and each.ndim for each in arrays)
    if not is_plain or given.get("shuffle", True) is not True:
        return False
    given.update(tf.nest.map_structure(_reordered, data))
    given.pop("shuffle", None)
    return True


def _reordered(rows: Any) -> Any:
    return rows[np.random.RandomState(0).permutation(len(rows))]
