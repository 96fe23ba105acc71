"""Turns unknown values into numbers where the original feeds them, and notes their shapes.

The migrated code gets the same numbers wherever it converts those values.
"""

import functools
import inspect
from typing import Any, Dict, List, Optional

import numpy as np

from ..context import BaseSession, internal, tf, tf1, wrap
from ..legacy.old_numpy import is_rejection, without_ragging
from . import FACTOR, ITEMS, SIZE
from .refits import Refits
from .unknown import SPARSE, Unknown, Unknowns, holds, is_unknown, numbers

MAX_COUNT = 128


def install(refits: Refits) -> None:
    wrap(BaseSession, "run", functools.partial(_run, refits))
    tf.register_tensor_conversion_function(Unknown, _as_tensor)
    wrap(internal("framework.constant_op"), "_constant_impl", _of_listed_factors)
    wrap(internal("ops.resource_variable_ops").ResourceVariable, "assign", _assign)
    wrap(getattr(internal("ops.variables"), "RefVariable", None), "assign", _assign)
    for owner in (tf, tf1):
        wrap(owner, "one_hot", _of_a_batch)
    dense = tf.keras.layers.Dense
    wrap(dense, "__init__", _with_a_width)
    # Keras reads the parameters without looking through wrappers.
    dense.__init__.__signature__ = inspect.signature(dense.__init__)


def _with_a_width(construct: Any, *args: Any, **kwargs: Any) -> None:
    """TF1 took anything that gave an integer for its number of units."""
    if is_unknown(kwargs.get("units")):
        kwargs["units"] = SIZE
    construct(*(SIZE if is_unknown(each) else each for each in args), **kwargs)


def _of_listed_factors(make: Any, value: Any, dtype: Any, *args: Any, **kwargs: Any) -> Any:
    """As the bounds in `action * (env.speed, env.turn)`."""
    is_listed = Unknowns.exist and isinstance(value, (list, tuple))
    if is_listed and dtype is not None and tf.as_dtype(dtype).is_floating:
        value = [FACTOR if is_unknown(x) and x._key not in Unknowns.shapes else x for x in value]
    return make(value, dtype, *args, **kwargs)


def _of_a_batch(one_hot: Any, indices: Any, *args: Any, **kwargs: Any) -> Any:
    """Labels that are missing were more than one."""
    if is_unknown(indices):
        indices = _filled(indices, [indices._rows or Unknowns.rows or ITEMS], "int32")
    return one_hot(indices, *args, **kwargs)


def _assign(assign: Any, variable: Any, value: Any, *args: Any, **kwargs: Any) -> Any:
    """Weights that come from a missing file have the shapes of their variables."""
    if is_unknown(value) and variable.shape.is_fully_defined():
        dtype = np.dtype(variable.dtype.base_dtype.as_numpy_dtype).name
        value = _filled(value, variable.shape.as_list(), dtype)
    return assign(variable, value, *args, **kwargs)


def _run(
    refits: Refits,
    run: Any,
    session: Any,
    fetches: Any,
    feed_dict: Any = None,
    *args: Any,
    **kwargs: Any,
) -> Any:
    if Unknowns.exist and isinstance(feed_dict, dict):
        shapes = {key: _shape(session.graph, key) for key in feed_dict}
        batches = [feed_dict[key] for key, shape in shapes.items() if shape and not shape[0]]
        rows = [*map(_rows, batches), *(each._rows for each in filter(is_unknown, batches))]
        # Such as a number of sequences and their length, by which the graph cuts up the batch.
        counts = [
            value for value in feed_dict.values() if type(value) is int and 0 < value <= MAX_COUNT
        ]
        sparse = [x for x in feed_dict if isinstance(x, tf.SparseTensor) and holds(feed_dict[x])]
        rows += [SIZE * bool(sparse), Unknowns.rows, int(np.prod(counts)) if counts else ITEMS]
        batch = next(filter(None, rows))
        feed_dict = dict(feed_dict)
        for key in sparse:
            feed_dict[key], shapes[key] = _sparse(feed_dict[key], key.dtype.name), None
        for key, shape in shapes.items():
            sizes = [size or (SIZE if axis else batch) for axis, size in enumerate(shape or ())]
            if shape is not None and holds(feed_dict[key]):
                dtype = session.graph.as_graph_element(key).dtype.base_dtype.as_numpy_dtype
                feed_dict[key] = _filled(feed_dict[key], sizes, np.dtype(dtype).name)
            elif shape:
                feed_dict[key] = refits.fitted(feed_dict[key], shape, sizes)
    try:
        return run(session, fetches, feed_dict, *args, **kwargs)
    except ValueError as error:
        if not (feed_dict and is_rejection(error)):
            raise
    mended = {key: without_ragging(value) for key, value in feed_dict.items()}
    return run(session, fetches, mended, *args, **kwargs)


def fill_for_keras(model: Any, given: Dict[str, Any]) -> None:
    """Among the arguments of `fit` or its like, in the shapes of the model's inputs and outputs."""
    if holds([given.get("validation_data")]):
        del given["validation_data"]
    outputs = [x.shape for x in getattr(model, "outputs", None) or ()]
    is_sparse = "sparse" in repr(getattr(model, "loss", None)).lower()
    shapes = {
        "x": [x.shape for x in getattr(model, "inputs", None) or ()],
        "y": [shape[:-1] if is_sparse else shape for shape in outputs],
        "sample_weight": [shape[:1] for shape in outputs],
    }
    parts = {name: _parts(given.get(name), len(shapes[name])) for name in shapes}
    batch = next(filter(None, (_rows(x) for each in parts.values() for x in each)), ITEMS)
    for name in (name for name in shapes if holds(parts[name])):
        filled = []
        for part, shape in zip(parts[name], shapes[name]):
            sizes = [batch, *(x or SIZE for x in tf.TensorShape(shape).as_list()[1:])]
            dtype = "int32" if is_sparse and name == "y" else "float32"
            filled.append(np.asarray(_filled(part, sizes, dtype)))
        given[name] = filled if len(filled) > 1 else filled[0]


def _parts(value: Any, count: int) -> List[Any]:
    """One for each input or output of a model, or nothing if they cannot be told apart."""
    if isinstance(value, (list, tuple)) and len(value) == count:
        return list(value)
    return [value] if count == 1 else []


def _shape(graph: Any, key: Any) -> Optional[List[Optional[int]]]:
    """A tensor of unknown rank counts as a number. None for a key that is no single tensor."""
    shape = getattr(graph.as_graph_element(key) if isinstance(key, str) else key, "shape", None)
    if not isinstance(shape, tf.TensorShape):
        return None
    return list(shape.as_list()) if shape.ndims else []


def _rows(value: Any) -> int:
    if is_unknown(value):
        return int([*Unknowns.shapes.get(value._key, [[]])[0], 0][0])
    return len(value) if isinstance(value, (list, tuple)) or np.ndim(value) else 0


def _filled(value: Any, shape: List[int], dtype: str) -> Any:
    if is_unknown(value):
        return numbers(value, *Unknowns.shapes.setdefault(value._key, [shape, dtype]))
    if not isinstance(value, (list, tuple)):
        return value
    # Beside items that are known, an unknown one has their shape.
    known = [np.shape(item) for item in value if not holds(item)]
    return [_filled(item, list(known[0]) if known else shape[1:], dtype) for item in value]


def _sparse(value: Any, dtype: str) -> Any:
    """The indices, entries and shape of a matrix."""
    if is_unknown(value):
        Unknowns.shapes[value._key] = [SPARSE, dtype]
    layouts = ([SIZE, 2], "int64"), ([SIZE], dtype), ([2], "int64")
    return tuple(_filled(part, *layout) for part, layout in zip(value, layouts))


def _as_tensor(value: Unknown, dtype: Any = None, *_: Any, **__: Any) -> Any:
    if value._key in Unknowns.shapes:
        return tf.cast(np.asarray(value), dtype or Unknowns.shapes[value._key][1])
    return tf.constant(SIZE if dtype is not None and dtype.is_integer else FACTOR, dtype)
