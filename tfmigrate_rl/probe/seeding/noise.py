"""Feeds TensorFlow's random ops numbers that a graph and eager code can both be given.

A draw is named by its stream (distribution and size) and its place in that stream. Initializers
all get place 0, so two of them give equal values exactly when they transform the noise alike.
"""

import collections
import copy
import functools
import itertools
import zlib
from typing import Any, Dict, List, Optional, Set, Tuple

import numpy as np

from ..context import ancestors, callers, current_stack, internal, is_symbolic, tf, tf1, wrap

OP_NAME = "verifier_noise"
STATEFUL = "ops.gen_random_ops"
STATELESS = "ops.gen_stateless_random_ops"
STATELESS_V2 = "ops.gen_stateless_random_ops_v2"
CANDIDATES = "ops.gen_candidate_sampling_ops"
CANDIDATE_PARAMETERS = "true_classes num_true num_sampled unique range_max seed seed2"
DROPOUTS = ("_dropout", "dropout_v2")
# So many of a variable's numbers give its scale and shift, which all must then fit.
FITTED = 4096
DROPOUT_DEPTH = 20
# Module, function, distribution, and the leading parameters in order.
RANDOM_OPS = (
    (STATEFUL, "random_uniform", "uniform", "shape dtype seed seed2"),
    (STATEFUL, "random_standard_normal", "normal", "shape dtype seed seed2"),
    (STATEFUL, "truncated_normal", "truncated", "shape dtype seed seed2"),
    (STATEFUL, "random_uniform_int", "integer", "shape minval maxval seed seed2"),
    (STATEFUL, "multinomial", "category", "logits num_samples seed seed2 output_dtype"),
    (STATEFUL, "random_shuffle", "shuffle", "value seed seed2"),
    (STATEFUL, "random_gamma", "gamma", "shape alpha seed seed2"),
    (STATEFUL, "random_poisson_v2", "poisson", "shape rate seed seed2 dtype"),
    (STATELESS, "stateless_random_uniform", "uniform", "shape key dtype"),
    (STATELESS, "stateless_random_normal", "normal", "shape key dtype"),
    (STATELESS, "stateless_truncated_normal", "truncated", "shape key dtype"),
    (STATELESS, "stateless_multinomial", "category", "logits num_samples key output_dtype"),
    (STATELESS_V2, "stateless_random_uniform_v2", "uniform", "shape key counter alg dtype"),
    (STATELESS_V2, "stateless_random_normal_v2", "normal", "shape key counter alg dtype"),
    (STATELESS_V2, "stateless_truncated_normal_v2", "truncated", "shape key counter alg dtype"),
    (
        STATELESS_V2,
        "stateless_random_uniform_int_v2",
        "integer",
        "shape key counter alg minval maxval",
    ),
    (STATELESS_V2, "stateless_shuffle", "shuffle", "value key counter alg"),
    (CANDIDATES, "log_uniform_candidate_sampler", "rare classes", CANDIDATE_PARAMETERS),
    (CANDIDATES, "uniform_candidate_sampler", "any classes", CANDIDATE_PARAMETERS),
)

# By stream and op, the place of each draw. A graph's ops run in no set order, not even the same.
Places = Dict[str, Dict[str, List[int]]]


class RandomOp:
    """One random op."""

    def __init__(self, number: int, distribution: str, seeds: Tuple[int, ...]) -> None:
        self.number = number
        self.distribution = distribution
        self.seeds = seeds
        # Whether the program gave it a seed of its own, and so may count on its numbers.
        self.is_seeded = False
        # Whether an earlier op had the same key, so that this one took no place in a stream.
        self.is_repeat = False
        self.draws = 0
        self.site = " ".join(current_stack())
        self.initializes = False
        self.stream = ""
        # The stream and place of its latest numbers.
        self.name: Optional[Tuple[str, int]] = None
        # Two ops with one identity would really have given the same numbers.
        self.identity: Optional[str] = None


class Noise:
    def __init__(self, tied: bool = False, places: Optional[Places] = None) -> None:
        self.tied = tied
        self.places = copy.deepcopy(places or {})
        self.epoch = 0
        self.run_number = 0
        self.log: Dict[str, List[List[Any]]] = {}
        self.initializing = False
        self.recent: List[RandomOp] = []
        self.latest: Optional[RandomOp] = None
        self._made = 0
        self._by_op: Dict[Any, RandomOp] = {}
        self._by_key: Dict[str, Tuple[str, int]] = {}
        self._own_seeds: Set[Any] = set()
        self._eager_draws: Dict[Any, int] = collections.Counter()

    def install(self) -> None:
        for module, name, distribution, parameters in RANDOM_OPS:
            wrap(internal(module), name, functools.partial(self._op, distribution, parameters))
        wrap(internal("framework.random_seed"), "get_seed", self._note_seed)
        wrap(internal("eager.context"), "set_global_seed", self._restart_kernels)
        # tf.function drops a random op that nothing reads, so it must drop ours, and their copies.
        wrap(
            internal("framework.auto_control_deps"),
            "op_is_stateful",
            lambda is_stateful, op: not is_noise(op) and is_stateful(op),
        )

    def claim(self, initial: Any, was_called: bool) -> List[RandomOp]:
        """The random ops behind a variable's initial value, now marked as initializers."""
        if is_symbolic(initial):
            behind = [self._by_op[op] for op in ancestors([initial]) if op in self._by_op]
            for source in behind:
                source.initializes = source.initializes or not source.stream
            return sorted(behind, key=lambda source: source.number)
        return list(self.recent) if was_called else []

    def take_back(self, size: int, source: Optional[RandomOp] = None) -> Optional[RandomOp]:
        """Undo the latest eager draw, if it has the size of the variable that is being made."""
        source = source or (self.recent[-1] if self.recent else None)
        if source is None or not source.stream.endswith(":{}".format(size)):
            return None
        if source.is_repeat:
            return source
        draws = self.log.get(source.stream)
        if not draws or draws[-1][1] != source.number:
            return None
        draws.pop()
        return source

    def _note_seed(self, get_seed: Any, op_seed: Any) -> Any:
        seeds = get_seed(op_seed)
        if isinstance(op_seed, (int, np.integer)):
            self._own_seeds.add(tuple(seeds))
        return seeds

    def _restart_kernels(self, set_seed: Any, *args: Any) -> Any:
        self._eager_draws.clear()
        return set_seed(*args)

    def _op(self, distribution: str, parameters: str, _: Any, *args: Any, **kwargs: Any) -> Any:
        given = dict(zip(parameters.split(), args), **kwargs)
        if "key" in parameters and "key" not in given:
            given["key"] = given.pop("seed")
        keys = [given[name] for name in ("key", "counter") if name in given]
        seeds = (given.get("seed") or 0, given.get("seed2") or 0)

        def draw(kind: str, shape: Any) -> Any:
            return self._tensor(kind, shape, seeds, keys)

        if distribution in TRANSFORMS:
            return TRANSFORMS[distribution](draw, given)
        return tf.cast(draw(distribution, given["shape"]), given.get("dtype") or tf.float32)

    def _tensor(self, distribution: str, shape: Any, seeds: Any, keys: List[Any]) -> Any:
        self._made += 1
        source = RandomOp(self._made, distribution, seeds)
        source.is_seeded = not keys and seeds in self._own_seeds
        shape, rate = tf.convert_to_tensor(shape), _dropout_rate()
        if tf.executing_eagerly() and rate == 0:
            return tf.zeros(shape, tf.float64)
        if tf.executing_eagerly():
            source.initializes = self.initializing
            self.run_number += 1
            self.recent = [*self.recent[-3:], source]
            # Eager ops with equal seeds continue one sequence, until the global seed is set.
            source.draws = self._eager_draws[distribution, seeds]
            self._eager_draws[distribution, seeds] += 1
            source.seeds = seeds if source.is_seeded else ()
            return tf.constant(self._numbers(source, *map(np.asarray, [shape, *keys])))

        def numbers(rate: Any, shape: Any, *keys: Any) -> Any:
            return self._numbers(source, shape, *keys) if rate else np.zeros(shape)

        result = tf1.py_func(numbers, [rate, shape, *keys], tf.float64, name=OP_NAME)
        self._by_op[result.op] = source
        result.set_shape(internal("framework.tensor_util").constant_value_as_shape(shape))
        return tf.stop_gradient(result)

    def _numbers(self, source: RandomOp, shape: Any, *keys: Any) -> Any:
        shape = [int(size) for size in shape]
        size = int(np.prod(shape))
        kind = "{}:{}".format(source.distribution, size)
        key = kind + "".join(np.asarray(part).tobytes().hex() for part in keys) if keys else None
        sequence = "{}{}{}".format(kind, source.seeds, source.draws) if any(source.seeds) else None
        source.draws += 1
        if self.initializing and not source.initializes:
            # An op of a trace, run to give a variable its first value.
            source.initializes, self.recent = True, [*self.recent, source]
        if source.initializes:
            source.initializes = False
            source.stream = kind
            source.identity = key or sequence
            name = (kind, 0)
        elif source.is_seeded:
            source.stream, source.identity = kind, sequence
            name = (str(sequence), 0)
        elif key in self._by_key:
            source.stream, source.identity, source.is_repeat = kind, key, True
            name = self._by_key[key]
        else:
            source.stream = "{}/{}".format(self.epoch, kind)
            source.identity = key
            name = (source.stream, self._next_place(source))
        if key:
            self._by_key.setdefault(key, name)
        source.name, self.latest = name, source
        return standard_numbers(source.distribution, name, size).reshape(shape)

    def _next_place(self, source: RandomOp) -> int:
        draws = self.log.setdefault(source.stream, [])
        draws.append([self.run_number, source.number, source.site])
        if self.tied:
            return 1
        left = self.places.get(source.stream, {}).get(str(source.number))
        return left.pop(0) if left else len(draws)


def is_noise(op: Any) -> bool:
    return bool(op.type == "PyFunc" and OP_NAME in op.name)


def _dropout_rate() -> Any:
    """That of the dropout which is drawing, or else 1.

    One side may turn dropout off by a branch and the other by a rate of 0, so that is no draw.
    """
    for frame in itertools.islice(callers(), DROPOUT_DEPTH):
        if frame.f_code.co_name in DROPOUTS and frame.f_code.co_filename.endswith("nn_ops.py"):
            return tf.stop_gradient(frame.f_locals.get("rate", 1.0))
    return 1.0


def scale_and_shift(source: RandomOp, values: Any, name: Any = None) -> Optional[List[float]]:
    """How an initializer made these values from its noise, if it did no more than that."""
    kind = "{}:{}".format(source.distribution, values.size)
    if values.size < 3 or not source.stream.endswith(kind) or not (name or source.stream == kind):
        return None
    numbers = standard_numbers(source.distribution, name or (kind, 0), values.size)
    values = values.ravel()
    scale, shift = np.polyfit(numbers[:FITTED], values[:FITTED].astype(np.float64), 1)
    is_exact = abs(scale * numbers + shift - values).max() <= 1e-5 * abs(values).max()
    return [float(scale), float(shift)] if is_exact else None


def standard_numbers(distribution: str, name: Any, size: int) -> Any:
    generator = np.random.RandomState(zlib.crc32(repr(tuple(name)).encode()))
    if distribution == "uniform":
        # On float32's grid, so that no number rounds up to 1.
        return np.floor(generator.random_sample(size) * 2**23) / 2**23
    numbers = generator.standard_normal(size)
    outside = np.flatnonzero(distribution == "truncated" and abs(numbers) > 2)
    while outside.size:
        numbers[outside] = generator.standard_normal(outside.size)
        outside = outside[abs(numbers[outside]) > 2]
    return numbers


def _integers(draw: Any, given: Dict[str, Any]) -> Any:
    low = tf.convert_to_tensor(given["minval"])
    span = tf.cast(given["maxval"] - low, tf.float64)
    return low + tf.cast(tf.floor(draw("uniform", given["shape"]) * span), low.dtype)


def _categories(draw: Any, given: Dict[str, Any]) -> Any:
    logits = tf.convert_to_tensor(given["logits"])
    logits.shape.assert_has_rank(2)
    bounds = tf.cumsum(tf.nn.softmax(tf.cast(tf.stop_gradient(logits), tf.float64)), axis=1)
    rows = tf.compat.dimension_value(logits.shape[0]) if hasattr(tf.compat, "v1") else None
    chance = draw("uniform", [rows or tf.shape(logits)[0], given["num_samples"]])
    passed = chance[:, :, None] >= bounds[:, None, :-1]
    chosen = tf.reduce_sum(tf.cast(passed, given.get("output_dtype") or tf.int64), axis=2)
    chosen.set_shape([logits.shape[0], None])
    return chosen


def _shuffled(draw: Any, given: Dict[str, Any]) -> Any:
    value = tf.convert_to_tensor(given["value"])
    count = tf.shape(value)[0]
    shuffled = tf.gather(value, tf.nn.top_k(draw("uniform", [count]), count).indices)
    shuffled.set_shape(value.shape)
    return shuffled


def _from_numpy(method: str, parameter: str, draw: Any, given: Dict[str, Any]) -> Any:
    values = tf.convert_to_tensor(given[parameter])

    def sample(chance: Any, shape: Any, fed: Any) -> Any:
        generator = np.random.RandomState(int(chance[0] * 2**23))
        return np.float64(getattr(generator, method)(fed, [*shape, *np.shape(fed)]))

    shape = tf.convert_to_tensor(given["shape"])
    inputs = [draw("uniform", [1]), shape, tf.stop_gradient(values)]
    result = tf.convert_to_tensor(tf1.py_func(sample, inputs, tf.float64))
    known = internal("framework.tensor_util").constant_value_as_shape(shape)
    result.set_shape(known.concatenate(values.shape))
    return tf.cast(result, given.get("dtype") or values.dtype)


def _candidates(is_skewed: bool, draw: Any, given: Dict[str, Any]) -> Any:
    """The sampled classes, and how often each true and each sampled class is to be expected."""
    count, classes = given["num_sampled"], np.arange(1.0, given["range_max"] + 1)
    weights = np.log1p(1 / classes) if is_skewed else np.ones_like(classes)
    shares = weights / weights.sum()

    def sample(chance: Any) -> Any:
        generator = np.random.RandomState(int(chance[0] * 2**23))
        return generator.choice(len(shares), count, not given["unique"], shares).astype(np.int64)

    sampled = tf.reshape(tf1.py_func(sample, [draw("uniform", [1])], tf.int64), [count])
    expected = tf.constant(count * shares, tf.float32)
    return sampled, tf.gather(expected, given["true_classes"]), tf.gather(expected, sampled)


TRANSFORMS: Dict[str, Any] = {
    "rare classes": functools.partial(_candidates, True),
    "any classes": functools.partial(_candidates, False),
    "integer": _integers,
    "category": _categories,
    "shuffle": _shuffled,
    "gamma": functools.partial(_from_numpy, "standard_gamma", "alpha"),
    "poisson": functools.partial(_from_numpy, "poisson", "rate"),
}
