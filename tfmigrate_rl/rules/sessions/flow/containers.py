"""Lists, tuples and dicts, and the built-in functions that rearrange them."""

import ast
import contextlib
import functools
import re

from tfmigrate_rl.analysis.evaluation.containers import VIEWS, view
from tfmigrate_rl.rules.sessions import refusals
from tfmigrate_rl.rules.sessions.flow.loop_passes import check_key
from tfmigrate_rl.rules.sessions.flow.state import Arguments, State
from tfmigrate_rl.rules.sessions.flow.values import (
    NONE,
    UNKNOWN,
    Const,
    Either,
    Instance,
    Kind,
    Map,
    Placeholder,
    Seq,
    StoredTensor,
    Tensor,
    Value,
    bag,
    is_a,
    is_tensor_like,
    join,
    new_tensors,
    options,
    tensors,
    tf_objects,
)

MUTATORS = ("append", "extend", "insert", "add", "update", "setdefault", "appendleft")
REMOVERS = ("pop", "popitem", "popleft", "remove", "clear")
REORDERS = ("sort", "reverse")
ANY_SLICE = Const(slice(None))
_SET_METHODS = ("difference", "intersection", "union")
_LONGEST = 64
_COPIES = ("list", "tuple", "iter", "copy.copy", "collections.deque")
_SHUFFLES = ("sorted", "reversed", "set", "frozenset", "itertools.cycle")
_MAPS = ("dict", "collections.OrderedDict", "collections.defaultdict")


def items_of(state: State, value: Value) -> Seq:
    """What iterating over it gives."""
    match value := state.opened(value):
        case Seq():
            return value
        case Map():
            return Seq([key for key, _ in value.entries], _is_fixed(value))
        case Instance(is_tuple=True):
            return Seq([slot.value for slot in value.slots.values()])
        case Either():
            parts = [items_of(state, each) for each in value.options if each is not NONE]
            merged = join(parts)
            return merged if isinstance(merged, Seq) else bag(x for p in parts for x in p.items)
        case Tensor():
            return bag([state.part_of(value)])
    return bag([UNKNOWN])


def item(state: State, container: Value, key: Value) -> Value:
    constant = key.value if isinstance(key, Const) else key
    match container := state.opened(container):
        case Either():
            return join(item(state, each, key) for each in container.options if each is not NONE)
        case Seq(exact=True) if isinstance(constant, int):
            return container.at(constant) or UNKNOWN
        case Seq() if isinstance(constant, slice):
            is_known = container.exact and (key is not ANY_SLICE or not tensors(container))
            return Seq(container.items[constant]) if is_known else bag(container.items)
        case Seq():
            return join(container.items)
        case Map():
            same = [value for known, value in container.entries if _same_key(known, key)]
            return same[-1] if same else join(value for _, value in container.entries)
        case Instance(is_tuple=True):
            return item(state, items_of(state, container), key)
    if isinstance(container, Tensor) and not tensors(key):
        return state.part_of(container)
    if is_a(container, Kind.VARIABLE) or tensors(key):
        return state.op(container, key)
    return container if is_a(container, Kind.CONSTANT, Kind.SYMBOL) else UNKNOWN


def put(state: State, container: Value, key: Value, value: Value) -> None:
    for each in options(container):
        if isinstance(each, Map):
            check_key(state, each, key)
            others = [pair for pair in each.entries if not _same_key(pair[0], key)]
            old = [x for known, x in each.entries if _same_key(known, key) and tensors(x)]
            is_unsure = state.depth > each.depth or each.was_fetched
            stays = is_unsure and old and not new_tensors(value, *old)
            each.entries = [*others, (key, join([*old, value]) if stays else value)]
            each.sometimes += (key,) if is_unsure else ()
            each.exact = each.exact and isinstance(key, Const | Tensor)
        elif isinstance(each, Seq):
            each.items, each.exact = bag([*each.items, value]).items, False


def take_out(container: Value, key: Value) -> None:
    """What is removed stays among the things that it may hold."""
    for each in options(container):
        if isinstance(each, Map):
            keys = [known for known, _ in each.entries]
            each.sometimes += tuple([x for x in keys if _same_key(x, key)] or keys)
        elif isinstance(each, Seq):
            each.exact = False


def grows_in_order(state: State, container: Seq) -> bool:
    return container.exact and container.depth == state.depth and not container.was_fetched


def call_method(state: State, receiver: Seq | Map, name: str, given: Arguments) -> Value:
    first = given.args[0] if given.args else UNKNOWN
    if isinstance(receiver, Seq):
        if name in ("index", "remove") and len(given.args) == 1 and is_tensor_like(first):
            state.respell(given.node, "searched")
        if name in ("add", "update"):
            _put_in_set(state, receiver, given, first if name == "add" else items_of(state, first))
        if name in _SET_METHODS and receiver.set_call:
            return _combined_sets(state, receiver, first)
        if name in MUTATORS:
            added = items_of(state, first) if name in ("extend", "update") else Seq(given.args[-1:])
            receiver.exact = added.exact and name != "insert" and grows_in_order(state, receiver)
            receiver.items = receiver.items + added.items
            if not receiver.exact:
                receiver.items = bag(receiver.items).items
        elif name in (*REMOVERS, *REORDERS):
            receiver.exact = False
            return join(receiver.items)
        return Seq([*receiver.items], receiver.exact) if name == "copy" else UNKNOWN
    if name in ("get", "pop", "setdefault") and tensors(first) and not state.composes:
        raise state.declined(given.node, refusals.UNKNOWN_FEED, f"`{name}` is given a tensor")
    if name == "update":
        more = _as_map(state, given)
        for key, value in more.entries:
            put(state, receiver, key, value)
        receiver.sometimes += more.sometimes
    elif name == "setdefault":
        put(state, receiver, first, join([item(state, receiver, first), *given.args[1:]]))
    elif name in REMOVERS:
        take_out(receiver, first)
    elif name == "copy":
        return Map(
            [*receiver.entries], receiver.exact, None, state.depth, receiver.sometimes, state.passes
        )
    elif name in VIEWS:
        return Seq(view(name, receiver.entries, Seq), _is_fixed(receiver))
    if name in ("get", "pop", "setdefault"):
        return join([item(state, receiver, first), *given.args[1:]])
    return UNKNOWN


def call_builtin(state: State, name: str, given: Arguments) -> Value | None:
    """None if it is not one of those that pass their arguments' contents on."""
    first = given.args[0] if given.args else given.rest or Seq([])
    if name in _COPIES or name in _SHUFFLES or name == "filter":
        state.hand_over(given.named.get("key", first if name == "filter" else UNKNOWN))
        source = items_of(state, given.args[-1] if name == "filter" and given.args else first)
        exact = source.exact and name in _COPIES and len(given.all) < 2  # a deque may drop some
        result = Seq([*source.items], exact, source.literal if exact else None, state.depth)
        if name.endswith("set"):
            result.set_call = (state.module, given.node) if name == "set" else None
            _put_in_set(state, result, given, source)
        return result
    if name in _MAPS:
        return _as_map(state, given)
    if name in ("zip", "itertools.zip_longest"):
        return _zipped(state, given)
    if name == "enumerate":
        source = items_of(state, first)
        rows: list[Value] = [Seq([UNKNOWN, each]) for each in source.items]
        return Seq(rows, source.exact, source.literal)
    if name == "map" and len(given.args) > 1:
        columns = _zipped(state, Arguments(given.node, given.args[1:]))
        with contextlib.nullcontext() if columns.exact else state.for_all_passes():
            calls = [Arguments(given.node, items_of(state, row).items) for row in columns.items]
            follow = (functools.partial(state.call, first, each) for each in calls)
            results = [
                each() if columns.exact else state.twice_if_it_initializes(each) for each in follow
            ]
        return Seq(results, columns.exact)
    if name == "next":
        return UNKNOWN if is_a(first, Kind.ITERATOR) else join(items_of(state, first).items)
    if name == "itertools.chain":
        return bag(x for each in given.all for x in items_of(state, each).items)
    if name == "sum" and len(given.args) > 1 and isinstance(given.args[1], Seq):
        return bag(x for row in items_of(state, first).items for x in items_of(state, row).items)
    if name in ("sum", "abs", "pow") and tf_objects(first, Kind.VARIABLE):
        return state.op(*given.all)
    return None


def _put_in_set(state: State, receiver: Seq, given: Arguments, items: Value) -> None:
    if receiver.set_call and any(is_a(x, Kind.VARIABLE) for x in getattr(items, "items", [items])):
        module, call = receiver.set_call
        state.trace.respellings[call] = module, "variable_set"
    else:
        state.note_hashed(given.node, *getattr(items, "items", [items]))


def _combined_sets(state: State, left: Seq, right: Value) -> Seq:
    result = bag([*left.items, *items_of(state, right).items])
    result.set_call = left.set_call
    return result


def concatenated(state: State, left: Value, right: Value, operator: ast.operator) -> Value | None:
    if isinstance(left, Seq) and left.set_call:
        return _combined_sets(state, left, right)
    sides = [state.opened(side) if _holds_list(side) else side for side in (left, right)]
    lists = [side for side in sides if any(isinstance(each, Seq) for each in options(side))]
    if not lists or any(isinstance(side, Tensor) or is_a(side, Kind.VARIABLE) for side in sides):
        return None
    if isinstance(operator, ast.Add):
        first, second = (items_of(state, side) for side in sides)
        items = first.items + second.items
        is_exact = first.exact and second.exact and len(items) <= _LONGEST
        return Seq(items, depth=state.depth) if is_exact else bag(items)
    return bag(items_of(state, lists[0]).items) if isinstance(operator, ast.Mult) else None


def many_inputs(value: Value) -> Placeholder | None:
    """The placeholders of a list that a loop filled."""
    if isinstance(value, Seq) and not value.exact and value.items:
        inputs = [each for each in value.items if isinstance(each, Placeholder)]
        if len(inputs) == len(value.items) and len({x.execution.statement for x in inputs}) == 1:
            return inputs[0]
    return None


def _is_fixed(mapping: Map) -> bool:
    return mapping.exact and not any(isinstance(key, Const) for key in mapping.sometimes)


def _holds_list(value: Value) -> bool:
    return isinstance(value, StoredTensor) and all(isinstance(x, Seq) for x in options(value.inner))


def _zipped(state: State, given: Arguments) -> Seq:
    columns = [items_of(state, each) for each in given.args]
    if given.rest is not None:
        row = items_of(state, given.rest)
        return Seq([bag([each]) for each in row.items], row.exact)
    lengths = [len(column.items) for column in columns if column.exact]
    literal = columns[0].literal if columns else None
    if not lengths or any(many_inputs(column) for column in columns):
        return bag([Seq([join(column.items) for column in columns])])
    rows: list[Value] = [
        Seq([column.items[i] if column.exact else join(column.items) for column in columns])
        for i in range(min(lengths))
    ]
    return Seq(rows, literal=literal)


def _as_map(state: State, given: Arguments) -> Map:
    result = Map([], not given.is_open, depth=state.depth, passes=state.passes)
    for source in options(state.opened(given.args[0])) if given.args else ():
        if isinstance(source, Map):
            result.entries += source.entries
            result.exact &= source.exact
            result.sometimes += source.sometimes
        elif source is not NONE:
            rows = items_of(state, source)
            result.exact &= rows.exact
            _note_pairs(state, rows, given)
            state.note_hashed(given.node, *(item(state, row, Const(0)) for row in rows.items))
            result.entries += [
                (item(state, row, Const(0)), item(state, row, Const(1))) for row in rows.items
            ]
    result.entries += [(Const(name), value) for name, value in given.named.items()]
    return result


def _note_pairs(state: State, rows: Seq, given: Arguments) -> None:
    """Tensors that become keys by way of pairs. `dict(zip(...))` is known as a whole."""
    if state.composes:
        if tensors(*(item(state, row, Const(0)) for row in rows.items)):
            state.lift()
        return
    is_zipped = re.match(r"[\w.]*[dD]ict\(zip\(", ast.unparse(given.node))
    for row in rows.items:
        keys = tensors(*row.items[:1]) if isinstance(row, Seq) else []
        if not keys or (
            is_zipped and (rows.literal or (isinstance(keys[0], Placeholder) and keys[0].many))
        ):
            continue
        literal = getattr(row, "literal", None)
        if literal is None or not isinstance(keys[0], Placeholder):
            message = "write these keys in a dict display"
            raise state.declined(given.node, refusals.UNKNOWN_FEED, message)
        state.trace.keys.setdefault(literal[1].elts[0], (literal[0], set()))[1].add(keys[0].name)


def _same_key(first: Value, second: Value) -> bool:
    if isinstance(first, Const) and isinstance(second, Const):
        return first.value == second.value
    return first is second and first is not UNKNOWN
