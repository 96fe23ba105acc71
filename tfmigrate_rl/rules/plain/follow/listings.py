"""Read TF1's collections: variables, penalties, summaries and waiting updates."""

import ast
import re
from collections.abc import Iterable

from tfmigrate_rl.analysis.arguments import Arguments
from tfmigrate_rl.analysis.evaluation.errors import may_be_cut_short
from tfmigrate_rl.analysis.tf_api import Entry
from tfmigrate_rl.analysis.tf_api.forms import Scoped
from tfmigrate_rl.rules.plain.actions import FindsVariables, Gathers, Replaced, UsesLayers
from tfmigrate_rl.rules.plain.follow.layers import Layers
from tfmigrate_rl.rules.plain.follow.signatures import Bound
from tfmigrate_rl.rules.plain.follow.strings import as_text
from tfmigrate_rl.rules.plain.graph import Erased, Tensor, Variable, Yield
from tfmigrate_rl.rules.plain.kinds import Does
from tfmigrate_rl.rules.plain.trace import Visit, with_callers
from tfmigrate_rl.rules.plain.values import NONE, Constant, Sequence, Text, Unknown, Value
from tfmigrate_rl.rules.plain.write.surroundings import loops_around

_OF_TF1 = ("variables", "trainable_variables", "update_ops", "regularization_losses", "summaries")
_OF_PATTERNS = ".*+?|()[]{}^$\\"


class TrainableCollection(Erased):
    """The graph's own list, and not a copy of it."""


class Listings(Layers):
    def listing(self, known: Entry, given: Arguments[Value]) -> Value:
        found = self.bound(known.parameters, given, "key scope")
        key = known.form.collection if isinstance(known.form, Scoped) else None
        name = key or self.collection_name(found["key"])
        if known.form is None and name == "trainable_variables":
            return TrainableCollection()
        if known.form is None:
            return self.refuse(found.node, "a collection is changed")
        if name == "update_ops":
            return self._updates(found)
        if name == "regularization_losses":
            return self._penalties(found, adds_up=known.name.endswith("loss"))
        if name == "summaries" or self.graph.summaries.get(name):
            return self._summaries(found, "")
        return self._variables(found, name)

    def add_to_collection(self, given: Arguments[Value]) -> Value:
        """A variable, to one of the program's own. An earlier rule has seen to terms of a loss."""
        found = self.bound(("name", "value"), given)
        key, item = found["name"], found["value"]
        if isinstance(key, Constant) and key.value not in _OF_TF1 and isinstance(item, Variable):
            is_last = item is self.graph.variables[-1]  # lists are in the order of their making
            is_sure = item.made_by.guards == self.guards and not self.may_repeat
            if is_last and is_sure and self.is_whole_value(found.node):
                item.collections |= {key.value}
                return self.vanishes(found.node)
        return self.refuse(found.node, "a collection is changed")

    def collect(self, known: Entry, given: Arguments[Value]) -> Value:
        """The term gets a name, by which the collection's readers list it."""
        found = self.bound(("key", "term"), given)
        term, statement = self.computed(found["term"]), self.visit.node
        if self.may_repeat or not self.is_whole_value(found.node) or not isinstance(term, Tensor):
            return self.refuse(found.node, "a collection gains a term in a loop or an expression")
        key, given_term = self.collection_name(found["key"]), found["term"]
        self.visit.does |= Does.DECLARES
        if isinstance(statement, ast.Expr) and isinstance(given_term, Tensor) and given_term.symbol:
            self.visit.does &= ~Does.COMPUTES
            self.graph.terms[key].append((given_term, self.visit))
            return self.vanishes(found.node)
        self.note(found.node, Replaced("{0}", (found.nodes["term"],)))
        term = self.named(term, target_or(statement, f"{key}_term"))
        self.graph.terms[key].append((term, self.visit))
        return term

    def collected(self, known: Entry, given: Arguments[Value]) -> Value:
        found = self.bound(("key",), given)
        added = self.graph.terms[self.collection_name(found["key"])]
        are_sure = all(x in self.guards for _, visit in added for x in visit.guards)
        are_sure &= self._have_surely_run(visit for _, visit in added)
        if not are_sure or any(loops_around(visit) for _, visit in added):
            return self.refuse(found.node, "it cannot be told what a collection holds")
        tensors = [tensor for tensor, _ in added]
        symbols = [each.symbol for each in tensors if each.symbol]
        self.note(found.node, Gathers(symbols))
        self.visit.reads |= dict.fromkeys(symbols)
        self.visit.does |= Does.DECLARES
        return self.in_graph(*tensors, gives=Yield.STRUCTURE)

    def is_listed_as_trainable(self, variable: Variable) -> bool:
        return variable.is_trainable is not False and variable not in self.graph.untrained

    def freeze(self, given: Arguments[Value]) -> Value:
        """Lists are spelled out, so those that come later simply leave the variable out."""
        variable = given.get(0, "")
        if self.doubts or self.may_repeat or not isinstance(variable, Variable):
            return self.refuse(given.node, "a collection is changed")
        self.graph.untrained.add(variable)
        return self.vanishes(given.node)

    def _is_member(self, variable: Variable, collection: object) -> bool:
        if collection == "trainable_variables":
            return self.is_listed_as_trainable(variable)
        return collection in variable.collections

    def merge_all(self, known: Entry, given: Arguments[Value]) -> Value:
        return self._summaries(self.bound(known.parameters, given), "merge_summaries")

    def _variables(self, found: Bound, name: object) -> Value:
        self.build_by(self.visit, is_before=True)
        members = [each for each in self.graph.variables if self._is_member(each, name)]
        chosen = [each for each in members if self._matches(each.path, found["scope"])]
        real = [each for each in chosen if not each.is_slot]
        hides_slots = len(real) < len(chosen)
        is_certain = bool(members) and all(each.path.known for each in members)
        if not real and not is_certain and not self._is_counted(found.node):
            self.refuse(found.node, "a list of variables is empty")
        if hides_slots and not self._may_hide_slots(found, are_last=chosen[: len(real)] == real):
            self.refuse(found.node, "a list of variables has an optimizer's among them")
        action = FindsVariables(real, trainable_only=name == "trainable_variables")
        self.graph.sifted.update(real if action.trainable_only else ())
        is_standard = name in ("variables", "trainable_variables")
        if isinstance(found["key"], Constant) and not is_standard and not found.has("scope"):
            action.collection, action.earlier = str(name), self.graph.listings.get(found.node, [])
            self.graph.listings[found.node] = real
        self.note(found.node, action)
        return Sequence([*real], hides_slots=hides_slots)

    def _is_counted(self, node: ast.Call) -> bool:
        outer = self.module.parent(node)
        return isinstance(outer, ast.Call) and ast.unparse(outer.func) == "len"

    def _may_hide_slots(self, found: Bound, *, are_last: bool) -> bool:
        """A Saver of everything gets them from the optimizers. Others have to cut them off."""
        outer = self.module.parent(found.node)
        if isinstance(outer, ast.keyword):
            outer = self.module.parent(outer)
        if self.project.tf_call(self.module, outer) == "train.Saver":
            return not found.has("scope")
        return are_last

    def _matches(self, path: Text, scope: Value) -> bool:
        if scope == NONE:
            return True
        pattern = as_text(scope)
        if path.known is not None and pattern.known is not None:
            try:
                return re.match(pattern.known, f"{path.known}:0") is not None
            except re.error:
                return bool(self.refuse(self.visit.node, "a scope is no valid pattern"))
        if not self._is_name_of_a_scope(pattern):
            self.refuse(self.visit.node, "it cannot be told which variables are listed")
        for own, wanted in zip(path.parts, pattern.parts, strict=False):
            if own != wanted:
                is_index = isinstance(own, Unknown) and own.is_index
                if is_index and str(wanted).isalpha():
                    return False
                if isinstance(wanted, str) and not isinstance(own, str):
                    self.refuse(self.visit.node, "it cannot be told which variables are listed")
                return False
        return path.starts_with(pattern)

    def _is_name_of_a_scope(self, pattern: Text) -> bool:
        """An unknown name is taken to differ from others only if a scope was opened under it."""
        paths = [x.path for x in self.graph.variables] + [x.scope.path for x in self.graph.layers]
        return all(
            part not in _OF_PATTERNS
            if isinstance(part, str)
            else any(part in path.parts for path in paths)
            for part in pattern.parts
        )

    def _penalties(self, found: Bound, *, adds_up: bool) -> Value:
        priced = (each for each in self.graph.layers if each.has_penalty)
        layers = [each for each in priced if self._matches(each.scope.path, found["scope"])]
        variables = [
            x for x in self.graph.variables if x.penalty and self._matches(x.path, found["scope"])
        ]
        if not self._have_surely_run([x.made_by for x in layers] + [x.made_by for x in variables]):
            self.refuse(found.node, "an error may have kept a penalty from being added")
        weights = [each for layer in layers for each in layer.variables]
        if not all(x.is_trainable for x in weights if not x.role.startswith("moving")):
            self.refuse(found.node, "Keras leaves out the penalty of a frozen layer")
        self.note(found.node, UsesLayers("losses", layers, adds_up, variables))
        self.build_by(self.visit, is_before=True)
        return self.in_graph(
            *weights, *variables, gives=Yield.ARRAY if adds_up else Yield.STRUCTURE
        )

    def _summaries(self, found: Bound, function: str) -> Value:
        key = self.collection_name(found["key"]) if found.has("key") else "summaries"
        tensors = self.graph.summaries[key]
        symbols = [each.symbol for each in tensors if each.symbol]
        makers, own = [each.visit for each in symbols if each.visit], loops_around(self.visit)
        are_counted = all(loop in own for each in makers for loop in loops_around(each))
        are_sure = are_counted and self._have_surely_run(makers)
        if found.has("scope") or not (symbols and are_sure) or len(symbols) < len(tensors):
            return self.refuse(found.node, "it cannot be told which summaries are merged")
        self.note(found.node, Gathers(symbols, function))
        self.visit.reads |= dict.fromkeys(symbols)
        self.visit.does |= Does.DECLARES
        return self.computed(*tensors, gives=Yield.ARRAY if function else Yield.STRUCTURE)

    def _have_surely_run(self, visits: Iterable[Visit]) -> bool:
        """Their code moves to the reader of the collection, where no error would skip it."""
        own = _attempts_around(self.visit)
        return all(_attempts_around(each) <= own for each in visits)

    def _updates(self, found: Bound) -> Value:
        """The op that moves the batch norms' averages, after the calls that left that to do."""
        updates = [x for x in self.graph.updates if self._matches(x[0].scope.path, found["scope"])]
        layers = [layer for layer, _ in updates]
        if len(set(layers)) < len(layers):
            self.refuse(found.node, "one batch norm has several updates waiting")
        if not self._have_surely_run(step for _, step in updates):
            self.refuse(found.node, "an error may have kept a batch norm from being built")
        for layer, step in updates:
            layer.is_updated = True
            self.visit.after.append(step)
        self.note(found.node, UsesLayers("update_averages()", layers))
        self.visit.does |= Does.ASSIGNS | Does.DECLARES
        return self.computed(gives=Yield.NOTHING)


def _attempts_around(visit: Visit) -> set[ast.AST]:
    """The `try` statements that go on after an error, and their handlers."""
    around = (x for each in with_callers(visit) for x in each.module.ancestors(each.node))
    return {x for x in around if isinstance(x, ast.ExceptHandler) or may_be_cut_short(x)}


def target_or(statement: ast.stmt, wish: str) -> str:
    """A tensor that only a collection keeps needs a name too, for the readers of that."""
    if isinstance(statement, ast.Assign):
        return ast.unparse(statement.targets[0])
    return "#." + re.sub(r"\W+", "_", wish).strip("_").lower()
