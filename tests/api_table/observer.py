"""Run cases on this interpreter's TensorFlow, 1.15 or 2, and write a short answer for each.

python observer.py JOBS ANSWERS, where both files have a line of JSON for each job.
"""

import contextlib
import functools
import gc
import glob
import importlib
import inspect
import io
import json
import os
import re
import sys
import types
import warnings
import zlib

import inputs
import numpy as np
import tensorflow as tf
from noise import Noise

IS_TF1 = tf.__version__.startswith("1.")
_DATASETS = (tf.data.Dataset, tf.compat.v2.data.Dataset)
_WITH_LAYOUT = ("Conv", "Pool", "FusedBatchNorm", "BiasAdd", "SpaceToDepth", "DepthToSpace")
_LACKS_KERNEL = ("NHWC", "NCHW", "NDHWC", "dilat", "Could not find device")
_RANDOM_WORDS = ("random", "multinomial", "sample", "fractional", "nce_loss", "shuffle")


def summary(value):
    """The dtype, the shape, a sum that weighs each place differently, and the sum of sizes."""
    if value is None:
        return "-"
    value = np.asarray(value)
    kind, shape = value.dtype.kind, "x".join(map(str, value.shape))
    if kind in "OSU":
        texts = [x if isinstance(x, bytes) else str(x).encode() for x in value.ravel().tolist()]
        if any(re.match(rb"<.* at 0x\w+>", text) for text in texts):
            raise TypeError("an object is no answer")
        return f"s[{shape}]{zlib.crc32(repr(texts).encode()):x}"
    head = f"{value.dtype.name[0]}{8 * value.dtype.itemsize}[{shape}]"
    if kind in "iub":
        return f"{head}{zlib.crc32(value.tobytes()) & 0xFFFFF:x}"
    numbers = np.append(value.real, value.imag) if kind == "c" else value.ravel()
    numbers = np.nan_to_num(
        np.clip(np.where(np.isnan(numbers), 77, numbers.astype(float)), -1e4, 1e4)
    )
    weights = 0.3 + np.cos(np.arange(numbers.size) * 2.3)
    return f"{head}{numbers @ weights:.6g}~{np.abs(numbers).sum():.2g}"


def leaves(value):
    """Tensors, arrays and Python values, for all that a call may return."""
    if isinstance(value, (tf.SparseTensor, tf.compat.v1.SparseTensorValue)):
        value = [value.indices, value.values, value.dense_shape]
    elif isinstance(value, tf.RaggedTensor):
        value = [value.values, value.row_splits]
    elif isinstance(value, tf.TensorShape):
        value = [value.ndims, *(value.as_list() if value.ndims else ())]
    elif isinstance(value, tf.compat.v1.Dimension):
        value = value.value
    elif isinstance(value, tf.DType):
        value = value.name
    elif isinstance(value, _DATASETS):
        value = _elements(value)
    elif isinstance(value, tf.IndexedSlices) or hasattr(value, "assign"):
        value = tf.convert_to_tensor(value)
    elif isinstance(value, dict):
        value = sorted(value.items())
    if isinstance(value, (list, tuple)):
        return [leaf for item in value for leaf in leaves(item)]
    return [value]


def _elements(dataset):
    if not IS_TF1:
        return list(dataset)
    batch, found = tf.compat.v1.data.make_one_shot_iterator(dataset).get_next(), []
    with tf.Session() as session, contextlib.suppress(tf.errors.OutOfRangeError):
        while True:
            found.append(session.run(batch))
    return found


def _is_float(value):
    return isinstance(value, tf.Tensor) and value.dtype.is_floating


def _argument(name):
    if name in inputs.MADE:
        return inputs.MADE[name](tf)
    value = inputs.array(name)
    return value if name.endswith("_" + inputs.UNTOUCHED) else tf.constant(value)


def _objective(values):
    return [tf.sin(tf.cast(each, tf.float32)) for each in values if _is_float(each)]


@contextlib.contextmanager
def _graph(job):
    """TF 1.15's own CPU kernels take neither channels first nor every dilation. XLA's do."""

    def place(op):
        return "/device:XLA_CPU:0" if any(word in op.type for word in _WITH_LAYOUT) else ""

    tf.reset_default_graph()
    with tf.device(place if job.get("on_xla") else None):
        yield


def _call_in_graph(function, job):
    with _graph(job), _session() as session:
        arguments = [_argument(name) for name in inspect.signature(function).parameters]
        values, sources = leaves(function(*arguments)), list(filter(_is_float, arguments))
        variables = tf.global_variables() + tf.local_variables()
        _fetched(
            session, [x.initializer for x in variables] + tf.get_collection("table_initializer")
        )
        try:
            fetched = _fetched(session, [values, tf.gradients(_objective(values), sources)])
        except Exception:  # TF1 had no such gradient
            fetched = _fetched(session, values)
        return fetched[: len(values)], fetched[len(values) :]


def _session():
    config = tf.ConfigProto(inter_op_parallelism_threads=1, intra_op_parallelism_threads=1)
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    return tf.Session(config=config)


def _fetched(session, values):
    values = leaves(values)
    in_graph = {i: x for i, x in enumerate(values) if isinstance(x, (tf.Tensor, tf.Operation))}
    results = session.run(in_graph) if in_graph else {}
    return [results.get(place, value) for place, value in enumerate(values)]


def _call_eagerly(function, with_gradients):
    arguments = [_argument(name) for name in inspect.signature(function).parameters]
    sources = list(filter(_is_float, arguments)) if with_gradients else []
    with tf.GradientTape(persistent=True) if sources else contextlib.nullcontext() as tape:
        for source in sources:
            tape.watch(source)
        values = leaves(function(*arguments))
        objective = _objective(values) if sources else []
    return values, leaves(tape.gradient(objective, sources)) if objective else [None] * len(sources)


def _answer(values, gradients=()):
    # A gradient of zeros moves nothing, like none at all.
    gradients = [None if x is None or not np.any(x) else x for x in gradients]
    words = [summary(each) for each in values]
    if any(each is not None for each in gradients):
        words += ["d", *map(summary, gradients)]
    return " ".join(words)


@functools.lru_cache(maxsize=64)
def _compiled(path):
    with open(path) as file:
        return compile(file.read(), path, "exec")


def _run(path):
    """Each file gets an added module of its own, since that has state."""
    support = os.path.join(os.path.dirname(path), "tf2_support.py")
    if os.path.exists(support):
        module = sys.modules["tf2_support"] = types.ModuleType("tf2_support")
        exec(_compiled(support), vars(module))
    module = sys.modules["case"] = types.ModuleType("case")
    exec(_compiled(path), vars(module))
    return module


_module_of_calls = functools.lru_cache(maxsize=1)(_run)


def observe_call(job, noise):
    function = getattr(_module_of_calls(job["path"]), job["function"])
    noise.replaces_stateless = "stateless" not in job["code"]
    if IS_TF1:
        return _answer(*_call_in_graph(function, job))
    if any(word in job["code"] for word in _RANDOM_WORDS):
        tf.random.set_seed(1)  # else a kernel would go on from its last draw
    if job.get("on_xla"):
        tf.config.run_functions_eagerly(False)
        function = tf.function(function, autograph=False, jit_compile=True)
    return _answer(*_call_eagerly(function, job["with_gradients"]))


def _logged(path):
    for event in tf.compat.v1.train.summary_iterator(path):
        for each in event.summary.value:
            yield event.step, each.tag, each.simple_value, each.histo.sum, each.image.width


def observe_program(job, noise):
    """What it put in `seen`, what it logged, and then what it saved, by name."""
    inputs.folder(tf)
    noise.replaces_stateless = True
    if not IS_TF1:
        tf.config.run_functions_eagerly(job["eagerly"])
    with _graph(job) if IS_TF1 else contextlib.nullcontext():
        words = [_answer(leaves(_run(job["path"]).seen))]
    for path in glob.glob("log/events*"):
        words += [_answer(each) for each in _logged(path)]
    if glob.glob("final.index"):
        saved = tf.train.load_checkpoint("./final")
        names = sorted(saved.get_variable_to_shape_map())
        words += ["saved", *(f"{name}={summary(saved.get_tensor(name))}" for name in names)]
    return " ".join(words)


def observe_home(job, noise):
    """A text that is equal for two names of one thing."""
    name = job["name"].replace("contrib.slim.layers.", "contrib.layers.")
    if name.startswith("python."):
        module, _, member = name.rpartition(".")
        symbol = getattr(importlib.import_module("tensorflow." + module), member)
    else:
        symbol = functools.reduce(getattr, name.split("."), tf)
    if not callable(symbol):
        return "value " + name.rpartition(".")[2] + repr(symbol)
    home = f"{getattr(symbol, '__module__', '')}.{getattr(symbol, '__name__', id(symbol))}"
    return home + summary(symbol.__doc__)


def _observed(job, noise):
    observe = globals()["observe_" + job["kind"]]
    try:
        return observe(job, noise)
    except tf.errors.OpError as error:
        if not any(word in str(error) for word in _LACKS_KERNEL):
            raise
    return observe({**job, "on_xla": True}, noise)


def main(jobs, answers):
    warnings.simplefilter("ignore")
    tf.get_logger().setLevel("CRITICAL")
    if not IS_TF1:
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
        tf.config.threading.set_inter_op_parallelism_threads(1)
        tf.config.threading.set_intra_op_parallelism_threads(1)
    noise = Noise(tf)
    gc.freeze()  # or each collection would walk all of TensorFlow
    gc.set_threshold(100_000)
    with open(jobs) as lines, open(answers, "w", buffering=1) as output:
        for line in lines:
            try:
                with contextlib.redirect_stdout(io.StringIO()):
                    answer = _observed(json.loads(line), noise)
            except (Exception, SystemExit) as error:
                answer = f"raises {type(error).__name__}: {' '.join(str(error).split())[:300]}"
            output.write(json.dumps(answer) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
