"""Sessions, and what each run fetches and feeds."""

import ast

from tfmigrate_rl.analysis.arguments import Arguments, bind
from tfmigrate_rl.analysis.tf_api import Entry
from tfmigrate_rl.rules.plain.actions import FeedsItem, Fetch, Run, fetched
from tfmigrate_rl.rules.plain.dividing import Unhoisted
from tfmigrate_rl.rules.plain.follow.signatures import Bound
from tfmigrate_rl.rules.plain.follow.starting import Starting
from tfmigrate_rl.rules.plain.follow.tensors import as_tensor, has_unnamed
from tfmigrate_rl.rules.plain.graph import (
    Eager,
    Initializer,
    Label,
    Session,
    Tensor,
    Variable,
    Yield,
)
from tfmigrate_rl.rules.plain.kinds import Does
from tfmigrate_rl.rules.plain.reading import feed_pairs, symbols_in, tensor_reads
from tfmigrate_rl.rules.plain.trace import Fetching, Symbol, with_needs
from tfmigrate_rl.rules.plain.values import (
    NONE,
    Constant,
    Dictionary,
    Sequence,
    Unknown,
    Value,
    holds,
    is_place,
    leaves,
)


class Running(Starting):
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

    def session_of(self, found: Bound) -> Session:
        session = found["session"]
        return session if isinstance(session, Session) else self.default_session()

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
            case [ast.Expr(ast.Call(ast.Attribute(holder, "run"), [ast.Name(op)], []) as call)]:
                session = self.evaluate(holder) if op == ast.unparse(loop.target) else None
                if isinstance(session, Session) and is_place(loop.iter):
                    ops = self.evaluate(loop.iter)
                    if isinstance(ops, Tensor):
                        self.ran(session, call, loop.iter, ops, None)
                        return True
        return False

    def ran(
        self, session: Session, call: ast.Call, node: ast.expr, value: Value, feed: ast.expr | None
    ) -> Value:
        """`node` is what `call` fetches, and `value` the value of that."""
        visit = self.visit
        self.trace.fetchings.append(Fetching(visit, node, value))
        if self.frame.is_transparent and isinstance(self.frame.node, ast.FunctionDef):
            return self.refuse(call, "a run is inside a function that builds graph")
        is_inline, assigns = visit.is_step, Does.ASSIGNS in visit.does
        visit.does &= ~(Does.COMPUTES | Does.ASSIGNS | Does.DRAWS)
        visit.does |= Does.RUNS | Does.CALLS_OUT
        visit.calls_out.add(call)
        self.build_by(visit, is_before=True)
        if holds(value, Initializer):
            return self.initialize(session, call, value)
        run = Run(visit, call, None, node, self._feeds(call, feed), feed, _gives(value))
        named = [*tensor_reads(visit, node)]
        if holds(value, Label):
            run.fetches = [x.symbol for x in leaves(value) if isinstance(x, Label) and x.symbol]
            run.is_labelled = True
        elif is_inline and Does.DECLARES in visit.does:  # as gradients and steps do
            return self._refuse_inline(call, node)
        elif named and is_inline:
            tensor = visit.values[named[0]]
            symbol = tensor.symbol if isinstance(tensor, Tensor) else None
            if len(named) > 1 or symbol is None or symbol in run.feeds:
                return self._refuse_inline(call, node)
            if isinstance(tensor, Tensor) and not tensor.awaits <= as_tensor(value).awaits:
                return self.refuse(call, "a run wants a part of something that makes updates")
            run.fetches, run.inner = symbol, named[0]
        elif named or (holds(value, Tensor) and not is_inline):
            run.fetches = self._fetch(call, value)
        elif run.feeds or not _is_computable(value):
            return self.refuse(call, "it cannot be told what a run fetches")
        run.items = {
            symbols_in(visit.values[key])[0]
            for key, _ in feed_pairs(feed) or ()
            if isinstance(visit.actions.get(key), FeedsItem)
        }
        self._note_changes(session, run, value, assigns=assigns)
        earlier = visit.actions.setdefault(call, run)
        if earlier is run:
            self.trace.runs.append(run)
        elif isinstance(earlier, Run) and earlier.fetches != run.fetches and not run.is_labelled:
            self.refuse(call, "one run fetches different tensors in turn")
        return Unknown()

    def _refuse_inline(self, call: ast.Call, fetches: ast.expr) -> Value:
        message, statement = "a run builds new graph from several tensors", self.visit.node
        parts = fetches.elts if isinstance(fetches, ast.List | ast.Tuple) else [fetches]
        built = [each for each in parts if has_unnamed(self.visit.values.get(each, NONE))]
        is_simple = isinstance(statement, ast.Expr | ast.Assign | ast.AugAssign | ast.Return)
        is_early = self.is_whole_value(call) or self.visit.calls_out.isdisjoint(ast.walk(fetches))
        if built and is_simple and is_early and not self.frame.is_transparent:
            self.trace.failure = self.trace.failure or Unhoisted(self.visit, message, built)
        return self.refuse(call, message)

    def _fetch(self, call: ast.Call, value: Value) -> Fetch:
        match value:
            case Sequence(is_exact=True):
                parts = [self._fetch(call, each) for each in self.items_of(value).items]
                return tuple(parts) if value.is_tuple else parts
            case Dictionary(entries, is_exact=True) if not value.optional:
                keys = [each for each in entries if isinstance(each, Constant)]
                if len(keys) == len(entries):
                    return {key.value: self._fetch(call, entries[key]) for key in keys}
            case Tensor(symbol=Symbol() as symbol):
                return symbol
            case Variable():
                return value
        self.refuse(call, "what a run fetches changes from one time to the next")
        return []

    def _feeds(self, call: ast.Call, node: ast.expr | None) -> dict[Symbol, bool]:
        value = (self.visit.values.get(node) or self.evaluate(node)) if node else NONE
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

    def _note_changes(self, session: Session, run: Run, value: Value, *, assigns: bool) -> None:
        fetches = fetched(run.fetches)
        steps = [each.visit for each in fetches if isinstance(each, Symbol) and each.visit]
        steps = with_needs(steps)
        used = run.visit.variables.union(*(each.variables for each in steps))
        used |= {each for each in leaves(value) if isinstance(each, Variable)}
        self.use(session, run.node, used)
        averages = Does.ASSIGNS | Does.MOVES_AVERAGES
        if assigns or not steps or any(averages not in step.does for step in steps):
            self.change(session, used)  # even a read fixes their random first values


def _is_computable(value: Value) -> bool:
    """Whether TF2 can compute it where the run stands, without a function."""
    kinds = Tensor | Variable | Eager | Constant
    return not isinstance(value, Constant) and all(isinstance(x, kinds) for x in leaves(value))


def _gives(value: Value) -> Yield:
    if isinstance(value, Tensor):
        return value.gives
    return Yield.ARRAY if isinstance(value, Variable | Eager) else Yield.STRUCTURE
