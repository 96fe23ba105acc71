"""Records each variable as it is created: where, from what value, and what it then holds."""

import contextlib
import re
from typing import Any, Dict, Iterator, List, Optional, Tuple

import numpy as np

from ..context import (
    SUPPORT_MODULE,
    ancestors,
    as_variable,
    callers,
    current_stack,
    internal,
    is_symbolic,
    location,
    tf,
    tf1,
    wrap,
)
from ..seeding import determinism, tiny_starts
from ..seeding.noise import Noise, RandomOp, scale_and_shift
from ..seeding.starts import Starts

# Slots, step counters, metrics and generator state are judged by their effect alone.
BOOKKEEPING_MODULE = re.compile(
    r"(tensorflow|keras|tf_keras).*(optimizer|training_util|metric|seed_generator|stateful_random"
    r"|summary_ops)"
)
BOOKKEEPING_FUNCTION = re.compile(r".*save_counter|_init_batch_counters|_configure_steps_per_exe.*")
CONSTRUCTORS = (
    ("ops.variables", "RefVariable", "_init_from_args"),
    ("ops.ref_variable", "RefVariable", "_init_from_args"),
    ("ops.resource_variable_ops", "ResourceVariable", "_init_from_args"),
    ("eager.def_function", "UnliftedInitializerVariable", "__init__"),
    ("eager.polymorphic_function.polymorphic_function", "UnliftedInitializerVariable", "__init__"),
)
DECOY = 0.7
START_NAME = "verifier_start"


class Record:
    def __init__(self, index: int, step: int, name: str, trainable: bool) -> None:
        self.index = index
        self.step = step
        self.name = name
        self.trainable = trainable
        # The project's lines that were running when it was made, and each time it was reused.
        self.stacks = [current_stack()]
        self.line = self.stacks[0][-1] if self.stacks[0] else None
        self.variable: Any = None
        # The Keras layer that made it, and what that layer holds in its place.
        self.layer: Any = None
        self.weight: Any = None
        self.initialized_op: Any = None
        self.is_float = True
        self.sources: List[RandomOp] = []
        self.tiny_scaling: Optional[List[float]] = None
        self.random = False
        self.varied = False
        self.derived = False
        self.started_as: Optional[int] = None
        self.initial: Any = None
        self.start: Any = None
        self.latest: Any = None
        self.history: List[Any] = []
        self.moments: List[List[Any]] = []
        self.mark: Optional[int] = None
        # Where its history stood when another session, which has not used it, initialized it.
        self.left_at: Optional[int] = None
        self.slipped_at: Optional[int] = None
        self.used = False
        # Whether it was read by a run that gave the program some value.
        self.shown = False
        self.early_resets = 0
        self.real_start: Any = None
        # How many values it had before the reset that gave it that one.
        self.decoys = 0
        self.role = "model"
        # RLlib trains what a model lists, whatever the flags say.
        self.listed: Optional[bool] = None

    def is_trainable(self) -> bool:
        if self.listed is not None:
            return self.listed
        flags = (self.trainable, self.is_float, getattr(self.layer, "trainable", True))
        return all(flags) and getattr(self.weight, "trainable", True)


class Ledger:
    def __init__(self, noise: Noise, starts: Starts) -> None:
        self.noise = noise
        self.starts = starts
        self.records: List[Record] = []
        # Each variable of one number, bookkeeping included, with its initial value.
        self.scalars: List[Tuple[Any, Any]] = []
        self.step = -1
        self.frozen = False
        # Whether anything but a plain assignment has changed an eager weight.
        self.has_trained = False
        # By a variable's index, which of its resets stands for the original's initialization.
        self.awaited_resets: Dict[str, int] = {}
        # The Keras layer whose weight is being made.
        self.layer: Any = None
        self.on_created: Any = None
        self._by_identity: Dict[int, Record] = {}
        self._holding = False

    def install(self) -> None:
        seen = set()
        for module, class_name, method in CONSTRUCTORS:
            owner = getattr(internal(module), class_name, None)
            if owner is not None and owner not in seen:
                seen.add(owner)
                wrap(owner, method, self._create)
        wrap(tf1.train.Optimizer, "apply_gradients", self._note_global_step)
        wrap(internal("ops.variable_scope")._VariableStore, "_get_single_variable", self._get)

    @contextlib.contextmanager
    def holding_starts(self) -> Iterator[None]:
        """An RLlib graph policy initializes its variables several times, an eager one once.

        What either draws meanwhile is RLlib's business, and must not move the program's streams.
        """
        self._holding, log, self.noise.log = True, self.noise.log, {}
        try:
            yield
        finally:
            self._holding, self.noise.log = False, log

    def after_assignment(self, record: Record, value: Any) -> Any:
        """An eager variable's value, which is its start if this is the reset that stands for it.

        Eager code draws when it makes a variable, and again where the original first initialized
        it. Until then it holds other numbers, so that whatever keeps those shows as a difference.
        """
        source = self.noise.latest if record.random else None
        is_offset = self.starts.offset and not record.random and record.start is not None
        if not (record.varied or is_offset) or self.has_trained:
            return value
        if not _is_reset(record, source, value):
            return value
        if not record.varied:
            record.variable.assign(record.start)
            return record.start
        record.early_resets += 1
        awaited = self.awaited_resets.get(str(record.index), 0)
        if record.early_resets > awaited:
            return value
        if source is not None:
            self.noise.take_back(value.size, source)
        if record.early_resets < awaited:
            return value
        record.start, record.decoys = record.real_start, len(record.history)
        record.variable.assign(record.start)
        return record.start

    def compare_only(self, variables: List[Any], since: int, role: str) -> None:
        """The other variables from that record on are a library's own business."""
        kept = list(map(self.find, variables))
        for record in self.records[since:]:
            record.role = role if record in kept else "bookkeeping"

    def note_reuse(self, variable: Any) -> None:
        record, stack = self.find(variable), current_stack()
        if record is not None and stack not in record.stacks:
            record.stacks.append(stack)

    def _get(self, get_variable: Any, *args: Any, **kwargs: Any) -> Any:
        variable = get_variable(*args, **kwargs)
        self.note_reuse(variable)
        return variable

    def find(self, value: Any) -> Optional[Record]:
        return self._by_identity.get(id(as_variable(value)))

    def _note_global_step(self, apply: Any, *args: Any, **kwargs: Any) -> Any:
        record = self.find(args[2] if len(args) > 2 else kwargs.get("global_step"))
        if record is not None:
            record.role = "bookkeeping"
        return apply(*args, **kwargs)

    def _create(self, create: Any, variable: Any, *args: Any, **kwargs: Any) -> None:
        if args:
            kwargs["initial_value"], args = args[0], args[1:]
        self._record(create, variable, *args, **kwargs)
        if variable.shape.ndims == 0 and variable.dtype.base_dtype != tf.string:
            self.scalars.append((variable, kwargs.get("initial_value")))

    def _record(self, create: Any, variable: Any, *args: Any, **kwargs: Any) -> Any:
        initial = kwargs.get("initial_value")
        if self.frozen or initial is None or _is_bookkeeping():
            return create(variable, *args, **kwargs)
        name = kwargs.get("name") or "Variable"
        if self.layer is not None and "/" not in name:
            name = "{}/{}".format(self.layer.name, name)
        record = Record(len(self.records), self.step, name, kwargs.get("trainable") is not False)
        record.layer = self.layer
        dtype = kwargs.get("dtype")
        if callable(initial):
            kwargs["initial_value"] = lambda: self._from_initializer(record, initial, dtype)
        else:
            kwargs["initial_value"] = self._from_value(record, initial, dtype, None)
        create(variable, *args, **kwargs)
        if variable.dtype.base_dtype == tf.string:
            return None
        record.index, record.variable = len(self.records), variable
        record.trainable = variable.trainable
        record.is_float = variable.dtype.base_dtype.is_floating
        self.records.append(record)
        self._by_identity[id(variable)] = record
        self.on_created(record)
        return None

    def _from_initializer(self, record: Record, initializer: Any, dtype: Any) -> Any:
        self.noise.recent, self.noise.initializing = [], True
        try:
            with determinism.numpy_aside() as drew:
                value = _call_eagerly_if_possible(initializer)
        finally:
            self.noise.initializing = False
        return self._from_value(record, value, dtype, drew[0])

    def _from_value(self, record: Record, value: Any, dtype: Any, drew: Optional[bool]) -> Any:
        if "CheckpointInitialValue" in type(value).__name__:
            record.derived = True
            return value
        was_tensor = isinstance(value, tf.Tensor)
        if tf.executing_eagerly() or is_symbolic(value):
            tensor = tf.convert_to_tensor(value, dtype=dtype)
        else:
            with tf.init_scope():
                tensor = tf.convert_to_tensor(value, dtype=dtype)
        if not tensor.dtype.base_dtype.is_floating:
            return value
        record.sources = self.noise.claim(tensor, was_called=drew is not None)
        record.random = bool(drew or record.sources)
        if is_symbolic(tensor):
            if len(record.sources) == 1 and tensor.shape.num_elements() in (1, 2):
                record.tiny_scaling = tiny_starts.scaling_in_graph(tensor)
            return self._start_when_run(record, tensor)
        own = tensor.numpy()
        if drew is None and was_tensor and len(np.unique(own)) > min(1, np.size(own) - 1):
            # The added module runs a traced start just before it makes the variable.
            is_traced = any(frame.f_code.co_name == "_eager_variable" for frame in callers())
            source = self.noise.take_back(np.size(own), self.noise.latest if is_traced else None)
            if source is not None:
                record.sources, record.random = [source], True
        self.noise.recent = []
        with tf.init_scope():
            return tf.constant(self._start(record, np.asarray(own)))

    def _start_when_run(self, record: Record, tensor: Any) -> Any:
        """Replace the value the first time only: running an initializer again draws afresh."""
        calls_python = any(op.type == "PyFunc" for op in ancestors([tensor]))
        record.random = record.random or (calls_python and not _reads_variables(tensor))

        def start(own: Any) -> Any:
            if record.initial is None:
                return self._start(record, np.array(own))
            # Until one of its graph's shows or changes, a second draw is as good as the first.
            beside = [
                x for x in self.records if x.variable._graph_key == record.variable._graph_key
            ]
            if self._holding or not any(x.shown or x.history[1:] for x in beside):
                return record.start.copy()
            return own if record.random or not record.varied else record.initial

        with tensor.graph.as_default(), tf.control_dependencies(None):
            result = tf1.py_func(start, [tensor], tensor.dtype.base_dtype, name=START_NAME)
        result.set_shape(tensor.shape)
        return result

    def _start(self, record: Record, own: Any) -> Any:
        record.initial = own
        # A copy of another variable already differs as that one does.
        record.derived = any(
            other.varied and other.start.shape == own.shape and np.array_equal(other.start, own)
            for other in self.records
            if other.start is not None
        )
        record.start = own if record.derived else self.starts.choose(record, own)
        if str(record.index) in self.awaited_resets:
            record.real_start, record.start = record.start, DECOY * record.start
        return record.start.copy()


def _is_reset(record: Record, source: Optional[RandomOp], value: Any) -> bool:
    """Whether it is the first value again, or the latest draw scaled and shifted as that was."""
    if not (source and source.name and source.name[1]):
        return not record.sources and np.array_equal(value, record.initial)
    if value.size < 3:
        return source.stream.endswith(":{}".format(value.size))
    scaling = scale_and_shift(source, value, source.name)
    first = record.sources[0] if len(record.sources) == 1 else None
    known = first and scale_and_shift(first, record.initial, first.name)
    if not (first and scaling and known and first.distribution == source.distribution):
        return False
    return bool(np.allclose(scaling, known, rtol=1e-3, atol=1e-4 * abs(scaling[0])))


def _reads_variables(tensor: Any) -> bool:
    return any(op.type in ("VariableV2", "VarHandleOp") for op in ancestors([tensor]))


def _call_eagerly_if_possible(initializer: Any) -> Any:
    """Inside tf.function, an initializer need not be traced unless it reads the trace."""
    if tf.executing_eagerly() or not tf1.get_default_graph().building_function:
        return initializer()
    try:
        with tf.init_scope():
            return initializer()
    except (TypeError, ValueError):
        return initializer()


def _is_bookkeeping() -> bool:
    for frame in callers():
        code = frame.f_code
        if code.co_filename.endswith(SUPPORT_MODULE):
            if any(
                kind.__name__ == "Optimizer" for kind in type(frame.f_locals.get("self")).__mro__
            ):
                return True
        elif location(code.co_filename, frame.f_lineno):
            return False
        module = frame.f_globals.get("__name__", "")
        if BOOKKEEPING_MODULE.match(module) or BOOKKEEPING_FUNCTION.fullmatch(code.co_name):
            return True
    return False
