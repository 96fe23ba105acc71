"""The attributes and methods of TF1's objects."""

import ast

from tfmigrate_rl.analysis.arguments import Arguments
from tfmigrate_rl.analysis.tf_api import Role
from tfmigrate_rl.rules.plain.actions import Assigns, MeasuresShape, ReadsName, ReadsShape, Replaced
from tfmigrate_rl.rules.plain.follow.listings import TrainableCollection
from tfmigrate_rl.rules.plain.follow.operations import Operations
from tfmigrate_rl.rules.plain.follow.stores import is_config
from tfmigrate_rl.rules.plain.follow.tensors import tensors_in, touch, yields
from tfmigrate_rl.rules.plain.graph import (
    Average,
    Cell,
    Eager,
    Erased,
    Graph,
    Initializer,
    Label,
    Optimizer,
    Rate,
    Saver,
    Scope,
    Session,
    Tensor,
    Variable,
    Writer,
    Yield,
)
from tfmigrate_rl.rules.plain.kinds import Does, Kind
from tfmigrate_rl.rules.plain.trace import Symbol, inputs_behind, scalar_behind, with_needs
from tfmigrate_rl.rules.plain.values import NONE, Constant, Member, Unknown, Value

_CHANGES = Does.ASSIGNS | Does.MOVES_AVERAGES
_TABLE_METHODS = ("lookup", "insert", "remove")
"""They read the dtype of their keys as a tensor's."""


class Members(Operations):
    def graph_attribute(self, owner: Value, node: ast.Attribute) -> Value | None:
        name, is_called = node.attr, self.is_called(node)
        match owner:
            case Label() | Rate():
                self.require_no_stand_ins(owner)
            case Tensor() if name == "shape":
                return self._shape(owner, node)
            case Tensor() if name in ("name", "op", "graph", "set_shape", "device"):
                return self.refuse(node, f"a tensor's `{name}` belongs to a graph")
            case Tensor() if not is_called:
                touch(owner)
                is_python = name in ("dtype", "ndims", "rank") or owner.gives is Yield.PYTHON
                return self.computed(owner, gives=Yield.PYTHON if is_python else Yield.STRUCTURE)
            case Variable() if name == "name":
                self.visit.actions[node] = ReadsName(is_printed=self._is_printed(node))
                known = owner.path.known
                return Unknown() if known is None else Constant(f"{known}:0")
            case Variable() if name == "initializer":
                return Initializer([owner])
            case Variable() if name in ("shape", "dtype"):
                if owner.is_keras and name == "dtype":  # Keras has a string for it
                    self.note(node, Replaced("{tf}.as_dtype({0}.dtype)", (node.value,)))
                return Unknown()
            case Variable() | Optimizer() | Average() if not is_called:
                return self.refuse(node, f"`.{name}` has no plain counterpart")
            case Cell() if name in ("state_size", "output_size"):
                return Unknown()
            case Cell() if name != "zero_state":
                return self.refuse(node, f"a cell's `{name}` has no plain counterpart")
            case Eager() if not is_called:
                return Unknown()
            case Scope() if name == "name":
                return Scope(owner.path, is_name=True)
            case Scope() if not is_called:
                return Erased()
            case Session() if name in ("graph", "graph_def"):
                return self.graph
        return owner if is_config(owner) else None

    def _is_printed(self, node: ast.expr) -> bool:
        """Whether it goes straight into the text of a `print`."""
        for outer in self.module.ancestors(node):
            match outer:
                case ast.Call(ast.Name("print")):
                    return True
                case ast.BinOp() | ast.Tuple() | ast.JoinedStr() | ast.FormattedValue():
                    continue
                case ast.Call(ast.Attribute(ast.Constant(), "format")):
                    continue
            break
        return False

    def _shape(self, tensor: Tensor, node: ast.expr) -> Value:
        symbol = tensor.symbol
        if symbol and self._has_declared_shape(symbol):
            self.note(node, ReadsShape(symbol))
            return Unknown()
        if symbol and self._is_network_input(symbol):
            self.visit.call.shapes_read.add(symbol.name)
            self.note(node, ReadsShape(symbol))
            return Unknown()
        if symbol and node in self.known.measured and self._can_measure(symbol):
            if self.frame.is_opaque:
                self.frame.shapes_read.update(
                    each.name for each in inputs_behind(symbol) if not scalar_behind(each)
                )
            else:
                self.build_by(self.visit, is_before=True)
            self.note(node, MeasuresShape(symbol))
            return Unknown()
        if tensor.acts:
            return self.refuse(node, "reading this shape would make an update")
        touch(tensor)
        found = self.computed(tensor, gives=Yield.PYTHON)
        assert isinstance(found, Tensor)
        found.shapes = frozenset({node})
        return found

    def _can_measure(self, symbol: Symbol) -> bool:
        """A network's `build` needs a sample, which it can make for one input of its own."""
        if symbol.visit is None or symbol.gives is not Yield.ARRAY or self.may_repeat:
            return False
        if not self.frame.is_opaque:
            return True
        steps = with_needs([symbol.visit])
        inputs = [each for each in inputs_behind(symbol) if not scalar_behind(each)]
        are_own = all(x.call is self.frame and not x.does & _CHANGES for x in steps)
        is_one = (
            len(inputs) == 1 and inputs[0].call is self.frame and inputs[0].gives is Yield.ARRAY
        )
        return self.frame.kind is Kind.NETWORK and are_own and is_one

    def _has_declared_shape(self, symbol: Symbol) -> bool:
        is_declared = symbol.placeholder is not None and symbol.placeholder.shape is not None
        return is_declared and symbol.gives is Yield.ARRAY and not self.frame.is_opaque

    def _is_network_input(self, symbol: Symbol) -> bool:
        call = self.visit.call
        return symbol.call is call and call.kind is Kind.NETWORK and not self.loops

    def call_graph_method(self, method: Member, given: Arguments[Value]) -> Value | None:
        owner, name = method.receiver, method.name
        match given.node:
            case ast.Call(ast.Attribute(place)) as call:
                if result := self._method_at(place, call, method, given):
                    return result
        match owner:
            case Session():
                return self._session_method(owner, name, given)
            case Eager() if name in (Role.INITIALIZER.name, Role.REGULARIZER.name):
                return self.computed(*given.all, draws=name == Role.INITIALIZER.name)
            case Eager() if name in ("get_shape", "as_list"):
                return Unknown()
            case Tensor() | Eager():
                if name in _TABLE_METHODS:
                    for each in tensors_in(*given.all):
                        touch(each)
                gives = _yield_of_method(owner, name)
                return self.computed(owner, *given.all, gives=gives, draws=name == "sample")
            case Cell() if name == "zero_state":
                return self.zero_state(owner, given)
            case Optimizer():
                return self.optimizer_method(owner, name, given)
            case Average():
                return self.average_method(owner, name, given)
            case Saver():
                return self.saver_method(owner, name, given)
            case Writer():
                return self.writer_method(name, given)
            case Graph() if name == "as_default":
                return owner
            case Scope() if name == "reuse_variables":
                self.reuse_variables(owner)
                return self.vanishes(given.node)
            case Graph() if name == "finalize":
                return self.vanishes(given.node)
            case TrainableCollection() if name == "remove":
                return self.freeze(given)
            case Erased():
                return self.refuse(given.node, f"`.{name}()` belongs to a graph")
        return None

    def _method_at(
        self, place: ast.expr, call: ast.Call, method: Member, given: Arguments[Value]
    ) -> Value | None:
        """For the methods whose new text needs `place`, the expression of their receiver."""
        owner, name = method.receiver, method.name
        match owner:
            case Tensor() | Variable() | Eager() | Initializer() if name in ("eval", "run"):
                parameters = (
                    ("session",) if isinstance(owner, Variable) else ("feed_dict", "session")
                )
                found = self.bound(parameters, given)
                feed = found.nodes.get("feed_dict")
                return self.ran(self.session_of(found), call, place, owner, feed)
            case Tensor() if name == "get_shape":
                return self._shape(owner, call)
            case Variable():
                return self._variable_method(owner, name, place, given)
        return None

    def _session_method(self, session: Session, name: str, given: Arguments[Value]) -> Value:
        if name == "run":
            return self.run(session, given.node)
        if name == "as_default":
            return session
        if name == "__enter__":
            self.sessions.append(session)
        if name in ("close", "__enter__", "__exit__"):
            return self.vanishes(given.node)
        return self.refuse(given.node, f"a session's `{name}` has no plain counterpart")

    def _variable_method(
        self, variable: Variable, name: str, place: ast.expr, given: Arguments[Value]
    ) -> Value:
        node = given.node
        if name == "get_shape":
            self.note(node, Replaced("{0}.shape", (place,)))
            return Unknown()
        if name in ("initialized_value", "read_value", "value"):
            self.note(node, Replaced("{tf}.identity({0})", (place,)))
            return self.computed(variable)
        if name not in ("assign", "assign_add", "assign_sub", "load"):
            return self.refuse(node, f"a variable's `{name}` has no plain counterpart")
        parameter = "value" if name in ("assign", "load") else "delta"
        found = self.bound((parameter, "session"), given, f"{parameter} session name use_locking")
        method = "assign" if name == "load" else name
        self.note(node, Assigns(method, (place, found.nodes[parameter])))
        if name != "load":
            return self.assigned(variable, found[parameter])
        self.change(self.session_of(found), [variable])
        self.visit.does |= Does.RUNS
        return NONE


def _yield_of_method(owner: Value, name: str) -> Yield:
    if yields(owner, Yield.PYTHON):
        return Yield.PYTHON
    return Yield.STRUCTURE if name in ("items", "values", "keys") else Yield.ARRAY
