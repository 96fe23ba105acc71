"""Watches variables change, in sessions and eagerly, and ends a run that has gone far enough."""

import contextlib
import functools
import re
import sys
import threading
from typing import Any, Dict, Iterable, List, Optional, Set, Tuple

import numpy as np

from ..context import (
    BaseSession,
    Stop,
    ancestors,
    current_line,
    current_stack,
    internal,
    tf,
    tf1,
    wrap,
)
from ..seeding.determinism import cpu_time, real_time
from . import IN_TURN, races
from .digest import digest
from .tether import Tether, Tracks
from .turns import Turns
from .variables import Ledger, Record

WRITES = re.compile(r"Assign|Apply|Scatter(?!Nd$)|CountUpTo|^While|^If|^Case|^StatefulPart")
EAGER_WRITES = re.compile(r"Assign|^Resource(?!Gather)|^__")
# Each side goes a little past the mark, since a graph and eager code order one update differently.
PAST_THE_MARK = 2
CHANGES_PER_UPDATE = 200
MAX_HISTORY_BYTES = 512 << 20
# A script is heavy once its runs of more than the first have taken the second in all.
SLOW_RUN_SECONDS, HEAVY_SECONDS = 1.0, 4.0
ENOUGH_UPDATES, ENOUGH_BYTES, SHARE_OF_TIME = 12, 256 << 20, 0.6
# Whether a run writes, whether it saves or restores, the variables that it touches, the reads
# that are made ahead of it, and the updates that are repeated after it.
Effects = Tuple[bool, bool, List[Record], List[Any], Turns]


class Updates:
    def __init__(self, ledger: Ledger, limit: int, seconds: float) -> None:
        self.ledger = ledger
        self.limit = self.first_limit = limit
        self.seconds = seconds
        self.deadline = real_time() + seconds
        # Whether this run sets the limit that others then keep to.
        self.may_shorten = False
        # Whether there is a lighter way to run the script.
        self.may_give_up = self.may_narrow = False
        self._slow_seconds = 0.0
        self.past_the_mark = PAST_THE_MARK
        self.count = 0
        self.changes = 0
        self.threads: Set[Any] = set()
        # The threads that ran a session.
        self.runners: Set[Any] = set()
        self.tick = 0
        self.on_fetched: Any = None
        self.races: Dict[Tuple[int, int], Optional[str]] = {}
        self.stopped_at: List[str] = []
        self.runs = 0
        # Whether a model may have given the program something.
        self.has_computed = False
        # The order that a run that races is made to take.
        self.race_order = ""
        self.marked = False
        self.on_mark: Any = None
        self.stopped: Optional[str] = None
        # The session that last ran the user's operations on each graph.
        self.sessions: Dict[Any, Any] = {}
        self._initialized: Dict[Any, Set[Record]] = {}
        self._effects: Dict[Any, Effects] = {}
        self._by_handle: Dict[int, Record] = {}
        self._local = threading.local()
        self.history_bytes = 0
        # The first is for the original's run of a script, and the second for the migrated code's.
        self.tracks: Optional[Tracks] = None
        self.tether: Optional[Tether] = None

    def install(self) -> None:
        self.ledger.on_created = self._created
        wrap(BaseSession, "_do_run", self._run)
        wrap(getattr(BaseSession, "_Callable", None), "__call__", self._call)
        # A session's variables are still to be read when the program has finished with it.
        wrap(BaseSession, "close", lambda *_: None)
        threading.setprofile(self._enter_thread)

    def restart(self) -> None:
        """Let a run that was stopped go on, as the planner does from one trial to the next."""
        self.deadline = real_time() + self.seconds
        self.stopped, self.ledger.frozen = None, False
        self.limit = self.count + self.first_limit

    def give_up(self) -> None:
        """Ends the run if there is a lighter way to make it."""
        if self.may_give_up:
            self.stopped = "heavy"
            self._check_limits()

    def in_graph(self, graph: Any) -> List[Record]:
        records = self.ledger.records
        return [r for r in records if r.initialized_op is not None and r.variable.graph is graph]

    def uninitialized(self, session: Any) -> List[Record]:
        known = self._initialized.setdefault(session, set())
        doubtful = [r for r in self.in_graph(session.graph) if r not in known]
        if doubtful:
            answers = self.quietly(session, [record.initialized_op for record in doubtful])
            known.update(record for record, yes in zip(doubtful, answers) if yes)
        return [record for record in doubtful if record not in known]

    def quietly(self, session: Any, fetches: Any, feeds: Any = None) -> Any:
        self._local.busy = True
        try:
            return tf1.Session.run(session, fetches, feeds)
        finally:
            self._local.busy = False

    def read_eager(self) -> None:
        self._note(_read(self._by_handle.values()))

    def _created(self, record: Record) -> None:
        variable = record.variable
        with tf.init_scope():
            if not tf.executing_eagerly():
                record.name = variable.name.partition(":")[0]
                with variable.graph.as_default(), tf.control_dependencies(None):
                    record.initialized_op = tf1.is_variable_initialized(variable)
                return
        record.used = record.shown = self.has_computed = True
        self._by_handle[id(variable.handle)] = record
        self._watch_eager_ops()
        self._note([(record, record.start)] if record.start is not None else _read([record]))

    def _enter_thread(self, *_: Any) -> None:
        sys.setprofile(None)
        if self._by_handle:
            self._watch_eager_ops()

    def _watch_eager_ops(self) -> None:
        callbacks = internal("framework.op_callbacks")
        if not getattr(self._local, "watching", False):
            self._local.watching = True
            with tf.init_scope():
                if hasattr(callbacks, "add_op_callback"):
                    callbacks.add_op_callback(self._eager_op)
                else:
                    internal("eager.context").context().add_post_execution_callback(self._eager_op)

    def _eager_op(self, op: Any, inputs: Any, *_: Any, graph: Any = None, **__: Any) -> None:
        if graph is not None or getattr(self._local, "busy", False):
            return
        name = op.decode() if isinstance(op, bytes) else op
        if not EAGER_WRITES.search(name):
            return
        self.ledger.noise.run_number += 1
        if name.startswith("__") and not _function_writes(name):
            self._check_limits()
            return
        touched = [self._by_handle[id(x)] for x in inputs if id(x) in self._by_handle]
        self._local.busy = True
        try:
            values = _read(touched)
            if name == "AssignVariableOp":
                values = [
                    (record, self.ledger.after_assignment(record, value))
                    for record, value in values
                ]
        finally:
            self._local.busy = False
        count = self.count
        self._note(values)
        self.ledger.has_trained |= self.count > count and name != "AssignVariableOp"
        self._check_limits()

    def _run(self, run: Any, session: Any, *args: Any, **kwargs: Any) -> Any:
        if getattr(self._local, "busy", False):
            return run(session, *args, **kwargs)
        self._check_limits()
        _, targets, fetches, feeds = args[:4]
        effects = self._effects_of(session.graph, [*targets, *fetches], feeds)
        writes, is_checkpoint, read, early, turns = effects
        if early:
            values = dict(zip((each.ref() for each in early), self.quietly(session, early)))
            args = (*args[:3], {**feeds, **values}, *args[4:])
        self.runs += 1
        self.has_computed |= bool(fetches) and not is_checkpoint
        self.ledger.noise.run_number += 1
        self.sessions[session.graph] = session
        self.runners.add(threading.current_thread())
        initializes = writes and self.uninitialized(session)
        state = np.random.get_state() if initializes else None
        started = cpu_time()
        if turns.operands:
            quietly = functools.partial(self.quietly, session)
            before = quietly(turns.variables)
            result = run(session, *args[:2], [*fetches, *turns.operands], *args[3:], **kwargs)
            turns.repeat(quietly, before, result[len(fetches) :])
            result = result[: len(fetches)]
        else:
            result = run(session, *args, **kwargs)
        if not initializes and cpu_time() - started > SLOW_RUN_SECONDS:
            self._slow_seconds += cpu_time() - started
        if state is not None and any(r.random and r.start is not None for r in initializes or ()):
            # Initializers that draw from numpy when they run must not move the program's stream.
            np.random.set_state(state)
        for record in (x for x in initializes or () if x.history and x.left_at is None):
            record.left_at = len(record.history) - 1
        if not initializes:
            for record in read:
                record.left_at = record.left_at if is_checkpoint else None
                record.used = True
                record.shown |= bool(fetches)
        if writes:
            self.read_session(session)
        if self.on_fetched is not None:
            self.on_fetched(result, writes)
        return result

    def _call(self, call: Any, callable_: Any, *args: Any, **kwargs: Any) -> Any:
        """Keras runs its graph functions without `Session.run`."""
        self._check_limits()
        self.runs += 1
        self.has_computed = True
        self.ledger.noise.run_number += 1
        session = self.sessions[callable_._session.graph] = callable_._session
        result = call(callable_, *args, **kwargs)
        for record in self.in_graph(session.graph):
            record.used = record.shown = True
        self.read_session(session)
        if self.on_fetched is not None:
            self.on_fetched(result, True)
        return result

    def _effects_of(self, graph: Any, nodes: List[Any], feeds: Any) -> Effects:
        fed = [key.deref() if hasattr(key, "deref") else key for key in feeds]
        key = (graph, tuple(node.name for node in nodes), tuple(tensor.name for tensor in fed))
        if key not in self._effects:
            ops = ancestors(nodes, fed)
            read = [record for record in self.in_graph(graph) if record.variable.op in ops]
            kinds = {op.type for op in ops}
            is_checkpoint = not kinds.isdisjoint({"SaveV2", "RestoreV2"})
            found = list(races.find(ops, fed, read))
            for raced, affected in found:
                self.races.setdefault((raced.index, affected.index), current_line())
            early = races.early_reads(ops, fed, read) if found and self.race_order else []
            own = {x: None for x, y in found if x is y and self.race_order == IN_TURN}
            turns = Turns(ops, [record.variable for record in own])
            self._effects[key] = any(map(WRITES.search, kinds)), is_checkpoint, read, early, turns
        return self._effects[key]

    def read_session(self, session: Any) -> None:
        missing = self.uninitialized(session)
        records = [record for record in self.in_graph(session.graph) if record not in missing]
        if records:
            values = self.quietly(session, [record.variable for record in records])
            self._note(list(zip(records, values)))

    def _note(self, values: List[Tuple[Record, Any]]) -> None:
        if self.ledger.frozen:
            return
        self.tick += 1
        line = None
        for record, value in values:
            value = np.asarray(value)
            if record.latest is None and record.start is not None:
                self._append(record, record.start, record.line)
            if record.latest is None or record.latest.tobytes() != value.tobytes():
                line = line or current_line()
                has_moved = record.latest is not None
                self._append(record, value, line)
                if has_moved and self.tether is not None and record.initialized_op is None:
                    self._take_out_rounding(record, self.tether)
        if self.count >= self.limit and not self.marked:
            self.marked = True
            for record in self.ledger.records:
                record.mark = len(record.history) - 1
            if self.on_mark is not None:
                self.on_mark()

    def _take_out_rounding(self, record: Record, tether: Tether) -> None:
        value = tether.pull(record, self.count)
        if value is not None:
            if tether.is_firm:
                record.history[-1] = digest(value)
            record.latest, self._local.busy = value, True
            try:
                with tf.init_scope():
                    assign = internal("ops.gen_resource_variable_ops").assign_variable_op
                    assign(record.variable.handle, tf.constant(value))
            finally:
                self._local.busy = False

    def _append(self, record: Record, value: Any, line: Optional[str]) -> None:
        if self.tracks is not None:
            self.tracks.add(record, value)
        record.latest = value = value.copy()
        record.history.append(digest(value))
        self.history_bytes += record.history[-1].nbytes
        changes = max(len(record.history) - 1 - record.early_resets, 0)
        self.changes += changes > 0
        if changes:
            self.threads.add(threading.current_thread())
        self.count = max(
            self.count, changes if record.is_trainable() else changes // CHANGES_PER_UPDATE
        )
        record.moments.append([self.tick, line])

    def _has_done_enough(self) -> bool:
        """For a run that no loop of its own can hurry."""
        is_late = self.deadline - real_time() < self.seconds * (1 - SHARE_OF_TIME)
        return self.count >= ENOUGH_UPDATES and (is_late or self.history_bytes > ENOUGH_BYTES)

    def _is_too_wide(self) -> bool:
        """Whether so few of its updates can be kept that rounding errors would be left to grow."""
        is_full = self.tracks is not None and self.tracks.is_full
        return self.may_narrow and is_full and 0 < self.count < ENOUGH_UPDATES

    def _check_limits(self) -> None:
        if self.stopped is None and not self.ledger.frozen:
            if self.count >= self.limit + self.past_the_mark:
                self.stopped = "updates"
            elif real_time() > self.deadline or self.history_bytes > MAX_HISTORY_BYTES:
                self.stopped = "budget"
            elif self.may_give_up and (self._slow_seconds > HEAVY_SECONDS or self._is_too_wide()):
                self.stopped = "heavy"
            elif self.may_shorten and self._has_done_enough():
                self.limit = min(self.limit, self.count + 1)
            self.stopped_at = current_stack() if self.stopped else []
        if self.stopped is not None:
            self.ledger.frozen = True
            raise Stop


def _read(records: Iterable[Record]) -> List[Tuple[Record, Any]]:
    """Eager variables' values, unseen by any gradient tape. One that has none yet is left out."""
    records, values = list(records), []
    if not records:
        return []
    read = internal("ops.gen_resource_variable_ops").read_variable_op
    with tf.init_scope():
        for record in records:
            variable = record.variable
            with contextlib.suppress(tf.errors.OpError):
                values.append((record, read(variable.handle, variable.dtype).numpy()))
    return values


@functools.lru_cache(maxsize=None)
def _function_writes(name: str) -> bool:
    try:
        nodes = internal("eager.context").context().get_function_def(name).node_def
    except (AttributeError, tf.errors.OpError):
        return True
    return any(WRITES.search(x.op) or x.op.startswith(("Partitioned", "EagerPy")) for x in nodes)
