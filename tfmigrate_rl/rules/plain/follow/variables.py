"""Scopes and variables, under the names that TF1 gave them."""

import ast
import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tfmigrate_rl.analysis.arguments import Arguments
from tfmigrate_rl.analysis.tf_api import Entry
from tfmigrate_rl.rules.plain.actions import FindsVariables, MakesVariable, Replaced
from tfmigrate_rl.rules.plain.follow.signatures import Signatures
from tfmigrate_rl.rules.plain.follow.strings import as_text
from tfmigrate_rl.rules.plain.follow.tensors import literal_dtype, sources_of, tensors_in
from tfmigrate_rl.rules.plain.graph import Erased, Key, Piece, Scope, Variable, Yield
from tfmigrate_rl.rules.plain.kinds import Does, Kind
from tfmigrate_rl.rules.plain.values import (
    NONE,
    Constant,
    Member,
    Text,
    Unknown,
    Value,
    leaves,
    truth,
)


@dataclass(eq=False, repr=False)
class Opening(Erased):
    """A scope that a `with` is about to enter."""

    name: Value
    default: Value = NONE
    initializer: ast.expr | None = None
    names_variables: bool = True
    names_ops: bool = True
    node: ast.expr | None = None
    """The expression for `name`."""
    reuse: Value = NONE


class Variables(Signatures):
    # Scopes

    def opening(self, known: Entry, given: Arguments[Value]) -> Value:
        found = self.bound(known.parameters, given, "name_or_scope default_name initializer")
        start = found.nodes["initializer"] if found.has("initializer") else None
        names_ops = "auxiliary_name_scope" not in found.nodes or found.has("auxiliary_name_scope")
        return Opening(
            found["name_or_scope"],
            found["default_name"],
            start,
            names_ops=names_ops,
            node=found.nodes.get("name_or_scope"),
            reuse=found["reuse"],
        )

    @contextlib.contextmanager
    def opened(self, opening: Opening) -> Iterator[Scope]:
        scope, name_scope, graph, name = self.scope, self.name_scope, self.graph, opening.name
        own_start = (self.visit, opening.initializer) if opening.initializer else None
        label = as_text(opening.default if name == NONE else name)
        reentered = name if isinstance(name, Scope) and not name.is_name else None
        counts = graph.opened.copy() if reentered else graph.opened
        reuse = self._reuse_inside(opening, reentered or scope)
        if reentered:
            self.scope = Scope(reentered.path, own_start or reentered.initializer, reuse=reuse)
            label = _last_name(label)
        elif opening.names_variables:
            path = scope.path.below(label)
            path = self._unused_scope(path) if name == NONE else path
            self.scope = Scope(path, own_start or scope.initializer, reuse=reuse)
            self.note_piece(opening.node, name, path)
        if opening.names_variables:
            graph.opened[self.scope.path] += 1
        self.name_scope = (
            self.unique_name(label) if label.parts and opening.names_ops else name_scope
        )
        if not opening.names_variables:
            self.note_piece(opening.node, name, self.name_scope)
        try:
            yield self.scope if opening.names_variables else Scope(self.name_scope, is_name=True)
        finally:
            if reentered:
                graph.opened = counts
            elif opening.names_variables:
                prefix = self.scope.path + "/"
                for inner in [each for each in graph.opened if each.starts_with(prefix)]:
                    del graph.opened[inner]
            self.scope, self.name_scope = scope, name_scope

    def _reuse_inside(self, opening: Opening, outer: Scope) -> bool | None:
        if opening.reuse == Constant(True):
            return True
        is_switched = outer is not self.scope and outer.path in self.graph.switched
        return outer.reuse if truth(opening.reuse) is False and not is_switched else None

    def reuse_variables(self, scope: Scope) -> None:
        self.graph.switched.add(scope.path)
        is_sure = scope.path == self.scope.path and not self.doubts
        self.scope = replace(self.scope, reuse=is_sure or self.scope.reuse or None)

    def note_piece(self, node: ast.expr | None, name: Value, path: Text) -> None:
        """Remember the expression that gave the end of a path, unless it is a literal."""
        if node is None or isinstance(node, ast.Constant) or self.may_repeat or name == NONE:
            return
        start = len(path.parts) - len(label := Text.of(name).parts)
        if isinstance(name, Text | Unknown | Constant) and label and path.parts[start:] == label:
            self.trace.pieces.append(Piece(self.visit, node, path, start))

    def _unused_scope(self, path: Text) -> Text:
        numbered = (path + f"_{number}" if number else path for number in range(10_000))
        return self._numbered(path, next(x for x in numbered if not self.graph.opened[x]))

    def _numbered(self, stem: Text, name: Text) -> Text:
        self.graph.numbered.append(stem)
        self.graph.guessed.update([name] if stem in self.graph.miscounted else [])
        return name

    def unique_name(self, name: Value | str) -> Text:
        path = self.name_scope.below(name)
        key = Text(tuple(x.lower() if isinstance(x, str) else x for x in path.parts))  # as in TF1
        self.graph.names[key] += 1
        count = self.graph.names[key]
        return path if count == 1 else path + f"_{count - 1}"

    # Variables

    def existing(self, path: Text, reuse: bool | None) -> Variable | None:
        """The variable that TF1 found under this name. None if it made one."""
        graph = self.graph
        if old := graph.by_path.get(path):
            if old in graph.unlisted:
                self.refuse(self.visit.node, "a `tf.Variable` has this name already")
            here = {(each.test.node, each.is_true) for each in self.guards}
            is_sure = all((each.test.node, each.is_true) in here for each in old.made_by.guards)
            if not (is_sure or reuse):
                self.refuse(self.visit.node, "a test decides which code makes a shared variable")
        elif reuse is not False:
            others = graph.by_path if path.known is None else graph.vague_paths
            if any(map(path.may_equal, others)):
                self.refuse(self.visit.node, "it cannot be told which scopes have the same name")
        return old

    def add_variable(self, path: Text, trainable: Value, collections: Value = NONE) -> Variable:
        keys = [self.collection_name(each) for each in leaves(collections) if each != NONE]
        variable = Variable(path, trainable == NONE or truth(trainable), self.visit)
        variable.collections = frozenset(keys or ["variables"])
        self.graph.variables.append(variable)
        self.trace.variables.append(variable)
        self.put(self.graph.by_path, path, variable)
        self.graph.vague_paths += [path] if path.known is None else []
        self.visit.does |= Does.CREATES | Does.CALLS_OUT
        return variable

    def collection_name(self, key: Value) -> object:
        if isinstance(key, Key):
            return key.name
        if isinstance(key, Constant):
            return key.value
        self.refuse(self.visit.node, "the name of a collection is computed")
        return None

    def make_variable(self, known: Entry, given: Arguments[Value]) -> Value:
        found = self.bound(
            known.parameters, given, "initial_value trainable collections name dtype"
        )
        self._require_eager(found["initial_value"])
        name = found["name"] if found.has("name") else "Variable"
        path = self._numbered(self.name_scope.below(name), self.unique_name(name))
        variable = self.add_variable(path, found["trainable"], found["collections"])
        self.graph.unlisted.add(variable)
        variable.sources = sources_of(found["initial_value"])
        variable.dtype = None if found.has("dtype") else literal_dtype(found["initial_value"])
        self.note(found.node, MakesVariable(variable, found.nodes, None, None))
        return variable

    def get_variable(self, known: Entry, given: Arguments[Value]) -> Value:
        found = self.bound(
            known.parameters,
            given,
            "name shape dtype initializer regularizer trainable collections",
        )
        path = self.scope.path.below(as_text(found["name"]))
        if old := self.existing(path, self.scope.reuse):
            self.visit.does |= Does.CREATES
            self.visit.finds.append(old)
            self.note(found.node, FindsVariables([old], is_list=False))
            return old
        self._require_eager(found["initializer"], found["shape"])
        variable = self.add_variable(path, found["trainable"], found["collections"])
        variable.is_keras = found.has("shape") and self.frame.kind in (Kind.NETWORK, Kind.MODEL)
        variable.sources = sources_of(found["initializer"])
        if isinstance(found["regularizer"], Member):
            variable.penalty = found.nodes["regularizer"]
        elif found.has("regularizer"):
            self.refuse(found.node, "it cannot be told whether a variable has a regularizer")
        inherited = None if found.has("initializer") else self.scope.initializer
        action = MakesVariable(variable, found.nodes, inherited, found["initializer"])
        self.note(found.node, action)
        return variable

    def measure(self, *values: Value) -> bool:
        """Have the next pass know the shapes that these were computed from, if there are any."""
        shapes = {node for each in tensors_in(*values) for node in each.shapes}
        self.seen.measured |= shapes
        return bool(shapes)

    def _require_eager(self, *values: Value) -> None:
        """The statements behind a first value stay where they are."""
        queue = [each.symbol for each in tensors_in(*values)]
        if queue:
            self.refuse(self.visit.node, "a variable's shape or first value comes from the graph")
        if self.measure(*values):
            return
        for symbol in queue:
            if symbol is None or symbol.placeholder or symbol.gives is Yield.PYTHON:
                return
            queue += symbol.visit.reads if symbol.visit else [symbol.origin]
        self.seen.eager.update(each.visit.node for each in queue if each and each.visit)

    def global_step(self, known: Entry, given: Arguments[Value]) -> Value:
        named = (x for x in self.graph.variables if x.path == Text.of("global_step"))
        if old := self.graph.global_step or next(named, None):
            self.note(given.node, FindsVariables([old], is_list=False))
            return old
        if known.name.endswith(".get_global_step"):
            self.note(given.node, Replaced("None"))
            return NONE
        path = self.scope.path.below("global_step")
        step = self.graph.global_step = self.add_variable(path, Constant(False))
        self.note(given.node, MakesVariable(step, {}, None, None))
        return step


def _last_name(path: Text) -> Text:
    cut = max((at for at, part in enumerate(path.parts) if part == "/"), default=-1)
    return Text(path.parts[cut + 1 :])
