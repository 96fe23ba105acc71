"""Placeholders, sessions and what each run fetches and feeds."""

import ast

from tfmigrate_rl.analysis.arguments import Arguments, bind
from tfmigrate_rl.analysis.project import tf_name
from tfmigrate_rl.analysis.tf_api import Entry
from tfmigrate_rl.rules.plain.actions import Fetch, Replaced, Run, Vanishes, fetched
from tfmigrate_rl.rules.plain.follow.training import Training
from tfmigrate_rl.rules.plain.graph import Eager, Initializer, Session, Tensor, Variable, Yield
from tfmigrate_rl.rules.plain.kinds import Does
from tfmigrate_rl.rules.plain.reading import symbols_in, tensor_reads, zipped_feed
from tfmigrate_rl.rules.plain.trace import Placeholder, Symbol, Visit
from tfmigrate_rl.rules.plain.values import (
    NONE,
    Constant,
    Dictionary,
    Library,
    Sequence,
    Unknown,
    Value,
    holds,
    is_place,
    leaves,
)

_DTYPES = frozenset(
    ["float16", "float32", "float64", "int8", "int16", "int32", "int64", "uint8", "uint16", "bool"]
)
_LITERALS = {float: "float32", int: "int32", bool: "bool"}
_SPELLINGS = {"float": "float32", "double": "float64", "half": "float16", "bool_": "bool"}


class Running(Training):
    initializations = 0

    def placeholder(self, known: Entry, given: Arguments[Value]) -> Value:
        found = self.bound(known.parameters, given)
        if known.name == "placeholder_with_default":
            default = found["input"]
            dtype = _LITERALS.get(type(default.value)) if isinstance(default, Constant) else None
            if dtype is None or not isinstance(found.nodes["input"], ast.Constant):
                return self._defaulted(default, found.node, found.nodes["input"])
        else:
            dtype = _dtype_of(found["dtype"]) if known.name == "placeholder" else None
        if dtype is None:
            return self.refuse(found.node, "a placeholder is not a dense array of a known type")
        outer = self.module.parent(found.node)
        is_list = (
            isinstance(outer, ast.ListComp)
            and outer.elt is found.node
            and getattr(self.visit.node, "value", None) is outer
        )
        if self.loops or (self.frame.is_transparent and not is_list):
            return self.refuse(found.node, "placeholders are made in a loop")
        if is_list and self.visit.placeholders and (made := self.visit.placeholders[0].tensor):
            return made
        shape = found["shape"] if found.has("shape") else None
        symbol = Symbol(
            "", self.visit, placeholder=Placeholder(found.node, found.nodes, dtype, shape)
        )
        self.visit.does |= Does.DECLARES
        symbol.tensor = Tensor(symbol=symbol, through=frozenset({symbol}), dtype=dtype)
        symbol.gives = symbol.tensor.gives = Yield.STRUCTURE if is_list else Yield.ARRAY
        self.visit.placeholders.append(symbol)
        return symbol.tensor

    def _defaulted(self, default: Value, call: ast.Call, node: ast.expr) -> Value:
        """It is a tensor like any other, which a run may replace."""
        self.visit.actions.setdefault(call, Replaced("{tf}.convert_to_tensor({0})", (node,)))
        self.visit.does |= Does.DECLARES
        result = self.computed(default, gives=Yield.NOTHING)
        assert isinstance(result, Tensor)
        result.gives = Yield.ARRAY
        if isinstance(default, Constant):
            result.dtype = _LITERALS.get(type(default.value))
        elif isinstance(default, Tensor):
            result.dtype = default.dtype
        return result

    def open_session(self, known: Entry, given: Arguments[Value]) -> Value:
        if known.form is None:
            return self.refuse(given.node, f"`tf.{known.name}` has no plain counterpart")
        self.bound(known.parameters, given, "graph config")
        session = Session()
        self.all_sessions.append(session)
        if known.name == "InteractiveSession":
            self.sessions.insert(0, session)
        return session

    def default_session(self) -> Session:
        return (self.sessions or self.all_sessions or [Session()])[-1]

    def run(self, session: Session, call: ast.AST) -> Value:
        given = bind(call, ("fetches", "feed_dict")) if isinstance(call, ast.Call) else None
        if not given or not given.keys() <= {"fetches", "feed_dict"} or "fetches" not in given:
            return self.refuse(call, "a run has options, or its arguments are unpacked")
        assert isinstance(call, ast.Call)
        before, self.visit.does = self.visit.does, self.visit.does & ~(Does.COMPUTES | Does.ASSIGNS)
        value = self.evaluate(given["fetches"])
        result = self.ran(session, call, given["fetches"], value, given.get("feed_dict"))
        self.visit.does |= before
        return result

    def runs_each(self, loop: ast.For) -> bool:
        match loop.body:
            case [ast.Expr(ast.Call(ast.Attribute(holder, "run"), [ast.Name(op)], []) as call)] if (
                op == ast.unparse(loop.target)
            ):
                session = self.evaluate(holder)
                ops = (
                    self.evaluate(loop.iter)
                    if isinstance(session, Session) and is_place(loop.iter)
                    else NONE
                )
                if isinstance(session, Session) and isinstance(ops, Tensor):
                    self.ran(session, call, loop.iter, ops, None)
                    return True
        return False

    def ran(
        self, session: Session, call: ast.Call, node: ast.expr, value: Value, feed: ast.expr | None
    ) -> Value:
        visit = self.visit
        if self.frame.is_transparent and isinstance(self.frame.node, ast.FunctionDef):
            return self.refuse(call, "a run is inside a function that builds graph")
        is_inline, assigns = visit.is_step, Does.ASSIGNS in visit.does
        visit.does = (
            visit.does & ~(Does.COMPUTES | Does.ASSIGNS | Does.DRAWS) | Does.RUNS | Does.CALLS_OUT
        )
        visit.calls_out.add(call)
        self.build_by(visit, is_before=True)
        if holds(value, Initializer):
            return self._initialize(session, call, value)
        if feed and feed not in visit.values and (pair := zipped_feed(feed)):
            visit.values[feed] = Dictionary({self.evaluate(pair[0]): self.evaluate(pair[1])})
        elif feed and feed not in visit.values:
            self.evaluate(feed)
        run = Run(
            visit, call, None, node, self._feeds(call, visit.values[feed]) if feed else {}, feed
        )
        run.gives = _gives(value)
        named = [*tensor_reads(visit, node)]
        if named and is_inline:
            symbols = symbols_in(visit.values[named[0]])
            if (
                len(named) > 1
                or len(symbols) != 1
                or not isinstance(visit.values[named[0]], Tensor)
            ):
                return self.refuse(call, "a run builds new graph from several tensors")
            run.fetches, run.inner = symbols[0], named[0]
        elif named or (holds(value, Tensor) and not is_inline):
            run.fetches = self._fetch(call, value)
        elif (
            run.feeds
            or not all(isinstance(x, Tensor | Variable | Eager | Constant) for x in leaves(value))
            or isinstance(value, Constant)
        ):
            return self.refuse(call, "it cannot be told what a run fetches")
        self._note_changes(session, run, assigns=assigns)
        earlier = visit.actions.setdefault(call, run)
        if isinstance(earlier, Run) and earlier is not run and earlier.fetches != run.fetches:
            self.refuse(call, "one run fetches different tensors in turn")
        self.trace.runs += [run] if earlier is run else []
        return Unknown()

    def _fetch(self, call: ast.Call, value: Value) -> Fetch:
        if isinstance(value, Sequence) and value.is_exact:
            parts = [self._fetch(call, each) for each in self.items_of(value).items]
            return tuple(parts) if value.is_tuple else parts
        if isinstance(value, Dictionary) and value.is_exact and not value.optional:
            if all(isinstance(key, Constant) for key in value.entries):
                return {
                    getattr(k, "value", k): self._fetch(call, v) for k, v in value.entries.items()
                }
        if isinstance(value, Tensor) and value.symbol:
            return value.symbol
        if isinstance(value, Variable):
            return value
        self.refuse(call, "what a run fetches changes from one time to the next")
        return []

    def _feeds(self, call: ast.Call, value: Value) -> dict[Symbol, bool]:
        if value == NONE:
            return {}
        if not isinstance(value, Dictionary) or not value.is_exact:
            self.refuse(call, "it cannot be told what a run feeds")
            return {}
        fed = {
            key.symbol: key not in value.optional
            for key in value.entries
            if isinstance(key, Tensor) and key.symbol
        }
        if len(fed) < len(value.entries):
            self.refuse(call, "a run feeds something that is no named tensor")
        return fed

    def _initialize(self, session: Session, call: ast.Call, value: Value) -> Value:
        self.initializations += 1
        for each in leaves(value):
            if not isinstance(each, Initializer):
                self.refuse(call, "one run both initializes variables and computes")
            elif session.changed.keys() & each.variables:
                self.refuse(call, "variables are initialized again after they were used")
        self.visit.actions.setdefault(call, Vanishes())
        return NONE

    def _changed_elsewhere(self, session: Session) -> set[Variable]:
        return set[Variable]().union(*(x.changed for x in self.all_sessions if x is not session))

    def _note_changes(self, session: Session, run: Run, *, assigns: bool) -> None:
        steps: list[Visit] = [
            x.visit for x in fetched(run.fetches) if isinstance(x, Symbol) and x.visit
        ]
        for step in steps:
            steps += [each for each in step.needs() if each not in steps]
        used = run.visit.variables.union(*(each.variables for each in steps))
        used |= {each for each in fetched(run.fetches) if isinstance(each, Variable)}
        if (
            not session.is_restored
            and used & self._changed_elsewhere(session) - session.changed.keys()
        ):
            self.refuse(run.node, "two sessions hold their own values of the same variables")
        averages = Does.ASSIGNS | Does.MOVES_AVERAGES
        if assigns or not steps or any(averages not in step.does for step in steps):
            self.change(session, used)  # even a read fixes their random first values


def _dtype_of(value: Value) -> str | None:
    name = getattr(value, "value", None)
    if isinstance(value, Library):
        name = tf_name(value.dotted) or value.dotted.removeprefix("numpy.")
        name = name.removeprefix("dtypes.") if "." in value.dotted else ""
    name = _SPELLINGS.get(name, name) if isinstance(name, str) else None
    return name if name in _DTYPES else None


def _gives(value: Value) -> Yield:
    if isinstance(value, Tensor):
        return value.gives
    return Yield.ARRAY if isinstance(value, Variable | Eager) else Yield.STRUCTURE
