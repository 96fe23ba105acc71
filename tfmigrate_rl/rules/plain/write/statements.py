"""What is left of each statement where it stood: the making of objects, less sessions and scopes."""

import ast
import dataclasses
from abc import abstractmethod

from tfmigrate_rl.rules.plain.graph import Erased, Scope, Session, Tensor, Variable
from tfmigrate_rl.rules.plain.reading import is_alive, is_erased, is_feed, is_inner
from tfmigrate_rl.rules.plain.requests import Use
from tfmigrate_rl.rules.plain.trace import (
    AppliesLayer,
    AppliesPart,
    Averages,
    Call,
    Does,
    Draws,
    FindsVariables,
    Kind,
    MakesOptimizer,
    MakesVariable,
    Run,
    Vanishes,
    Visit,
)
from tfmigrate_rl.rules.plain.values import NONE, Constant, Record, Sequence, Value, holds, leaves
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.edits import position
from tfmigrate_rl.rules.plain.write.parts import Parts
from tfmigrate_rl.rules.plain.write.routes import Place


class Statements(Parts):
    def leave(self, visit: Visit) -> None:
        """Record what is left of the statement."""
        node, frame = visit.node, visit.call
        firsts = (x for call in self.calls_of(frame.node) if not call.is_reuse for x in call.visits)
        if not hasattr(node, "lineno") or (frame.is_reuse and any(x.node is node for x in firsts)):
            return
        if isinstance(frame.node, ast.Lambda):
            place = Place(visit, allows_tensors=frame.kind is Kind.PURE)
            if frame.kind is not Kind.INLINE and (frame.outside or frame.kind is not Kind.PURE):
                raise visit.refuse("a lambda uses tensors or makes layers of its own", frame.node)
            self.edits.agree(visit.module, frame.node, self.render(visit, frame.node.body, place), "lambda")
        elif isinstance(node, ast.With):
            self._with(visit, node)
        elif isinstance(node, ast.For) and (run := visit.actions.get(getattr(node.body[0], "value", node))) and isinstance(run, Run):
            self.edits.agree(visit.module, node, self.run(run, Place(visit)))
            self.edits.agree(visit.module, node, "", "whole")
        elif isinstance(node, ast.For) and visit.is_step and frame.kind is not Kind.PURE:
            self._loop(visit, node)
        elif isinstance(node, ast.If | ast.While | ast.For):
            self._head(visit, node)
        elif not isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Try):
            self.edits.agree(visit.module, node, self._simple(visit, node))

    def _static(self, visit: Visit) -> Place:
        is_pure = visit.call.kind is Kind.PURE
        return Place(visit, allows_tensors=is_pure, symbols=self.extra_inputs(visit.call) if is_pure else {})

    def _with(self, visit: Visit, node: ast.With) -> None:
        kept = []
        for item in node.items:
            value = visit.values[item.context_expr]
            waits = visit.call.kind is Kind.PURE and type(value).__name__ == "Dependencies"
            if waits:
                assert isinstance(item.context_expr, ast.Call)
                kept.append(self.below(visit, item.context_expr, self._static(visit)))
            elif not is_erased(value):
                parts = [item.context_expr, *[item.optional_vars] * bool(item.optional_vars)]
                kept.append(" as ".join(self.render(visit, x, self._static(visit)) for x in parts if x))
        self.edits.agree(visit.module, node, ", ".join(kept))

    def _head(self, visit: Visit, node: ast.If | ast.While | ast.For) -> None:
        """A head that needs a graph is an obstacle only if something stays under it."""
        test = node.iter if isinstance(node, ast.For) else node.test
        if (visit.call.kind is Kind.NETWORK and visit.reads) or node in self.known.emptied:
            spelled = None
        elif visit.call.kind is not Kind.PURE and any(is_erased(visit.values.get(x)) for x in ast.walk(test)) and not any(isinstance(x, Run) for x in visit.actions.values()) and not visit.callees and not visit.actions:
            spelled = None
        else:
            spelled = self.render(visit, test, self._static(visit))
        self.edits.agree(visit.module, node, spelled or "", "head")
        if not visit.calls_out.isdisjoint(ast.walk(test)):
            self.edits.agree(visit.module, node, "", "stays")

    def _loop(self, visit: Visit, loop: ast.For) -> None:
        makers = [x for x, y in visit.actions.items() if isinstance(y, AppliesPart) or (isinstance(y, AppliesLayer) and y.layer.variables)]
        if not makers:
            if visit.calls_out:
                raise visit.refuse("a loop that builds graph calls Python whose result may change")
            self.edits.agree(visit.module, loop, "")
            self.edits.agree(visit.module, loop, "", "whole")
            return
        self.edits.agree(visit.module, loop, self.render(visit, loop.iter, Place(visit)), "head")
        for node in (x for each in loop.body for x in ast.walk(each) if isinstance(x, ast.stmt)):
            if isinstance(node, ast.With):
                self.edits.agree(visit.module, node, "")
            elif isinstance(node, ast.If):
                self.edits.agree(visit.module, node, self.render(visit, node.test, Place(visit)), "head")
            elif isinstance(node, ast.For | ast.While):
                raise visit.refuse("layers are made in nested loops")
            elif node in visit.graph_statements:
                self._made_in(visit, node)
                self.edits.agree(visit.module, node, "")
            else:
                self.edits.agree(visit.module, node, self.below(visit, node, Place(visit)))

    def _made_in(self, visit: Visit, statement: ast.AST) -> None:
        """Make the objects that a statement which moves made on its way."""
        place, owner = Place(visit), visit.call.owner
        for node in sorted((x for x in ast.walk(statement) if hasattr(x, "lineno")), key=position):
            match visit.actions.get(node), node:
                case AppliesLayer(layer, is_new=True), _ if layer.variables:
                    self._keep(visit, node, self.layer_name(layer), self.construct_layer(visit, layer, place))
                case AppliesPart(part, call), ast.Call() as site if not call.is_reuse:
                    self._keep(visit, node, self.part_name(part), self.construct_part(visit, site, call))
                case MakesVariable() as action, ast.Call() as site:
                    name = self.variable_name(visit, node, action.variable)
                    self._keep(visit, node, name, self.construct_variable(visit, site, action, place))
                case MakesOptimizer(optimizer), _:
                    self._keep(visit, node, self.optimizer_name(optimizer), self.construct_optimizer(visit, optimizer, place))
                case Draws() as draws, _:
                    self._keep(visit, node, self.generator_name(visit, node), self.generator(visit, draws))
                case Averages(), _:
                    line = self.below(visit, node, dataclasses.replace(place, allows_tensors=True))
                    self.edits.add(visit.module, visit.node, node, f"{line}  # makes the averages", position(node))
                case _ if self._is_lone_effect(visit, node):
                    self.edits.add(visit.module, visit.node, node, self.render(visit, node, place), position(node))

    def _is_lone_effect(self, visit: Visit, node: ast.AST) -> bool:
        """A call such as a random draw stays, although nothing needs its result any more."""
        if node not in visit.calls_out or holds(visit.values.get(node), Tensor) or node in self.known.read:
            return False
        around = [*visit.module.ancestors(node)]
        is_used = any(x in visit.calls_out and not holds(visit.values.get(x), Tensor) or isinstance(visit.actions.get(x), AppliesLayer | AppliesPart | MakesVariable | MakesOptimizer) and not self._is_input(visit, x, node) for x in around)
        return not is_used

    def _is_input(self, visit: Visit, call: ast.AST, node: ast.AST) -> bool:
        assert isinstance(call, ast.Call)
        arguments = (*call.args, *(each.value for each in call.keywords))
        return any(holds(visit.values.get(x), Tensor) and node in ast.walk(x) for x in arguments)

    def _keep(self, visit: Visit, node: ast.AST, name: str, value: str) -> None:
        if not isinstance(visit.node, ast.For):
            self.define(visit, node, name, value)
            return
        own = self.own(visit.call, name)
        self.edits.add(visit.module, visit.node, node, f"{own} = []", position(node))
        self.edits.add(visit.module, visit.module.statement(node), node, f"{own}.append({value})", position(node))

    # Simple statements

    def _simple(self, visit: Visit, node: ast.stmt) -> str:
        frame, place = visit.call, self._static(visit)
        if frame.kind is Kind.PURE:
            return self._in_pure_function(visit, node, place)
        if visit.is_step or (frame.kind is Kind.NETWORK and self.is_at_run_time(visit)):
            if Does.RUNS in visit.does:
                raise visit.refuse("one statement both builds graph and runs it")
            self._made_in(visit, node)
            self._hand_over_weights(visit, node)
            return self._return(visit, node, place) if isinstance(node, ast.Return) else ""
        applied = visit.actions.get(getattr(node, "value", node))
        if isinstance(node, ast.Assign) and isinstance(applied, AppliesPart) and isinstance(visit.values[node.value], Record):
            targets = (self.render(visit, each, place) for each in node.targets)
            return " = ".join([*targets, self.construct_part(visit, applied.part.node, applied.call)])
        if any(isinstance(x, AppliesPart) for x in visit.actions.values()):
            self._made_in(visit, node)
            self._hand_over_weights(visit, node)
            if not isinstance(node, ast.Assign | ast.Expr) or not isinstance(visit.actions.get(_stripped(node.value)), AppliesPart):
                raise visit.refuse("a function that makes placeholders is called in the middle of a statement")
            return ""
        if isinstance(node, ast.Return):
            return self._return(visit, node, place)
        if isinstance(node, ast.Assign | ast.Expr) and (found := self._around_run(visit, node, place)) is not None:
            return found
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and node.value in visit.callees and all(self.is_emptied(x.node) for x in visit.callees[node.value]):
            return ""
        if isinstance(node, ast.Expr) and self._is_plumbing(visit, node.value):
            return self._for_its_calls(visit, node.value, place)
        if isinstance(node, ast.Assign):
            return self._assignment(visit, node, place)
        if isinstance(node, ast.Delete | ast.Assert) and any(is_erased(visit.values.get(x)) for x in ast.walk(node)) and not visit.calls_out and not any(is_feed(visit.values.get(x)) for x in ast.walk(node)):
            return ""
        if isinstance(node, ast.AugAssign) and is_erased(visit.values.get(node.value)):
            return ""
        return self.below(visit, node, place)

    def _in_pure_function(self, visit: Visit, node: ast.stmt, place: Place) -> str:
        if Does.ASSIGNS in visit.does and not is_alive(visit):
            self.edits.notes[node] = visit.module, "Nothing ran this op, so it is gone."
            return ""
        if isinstance(node, ast.Expr) and isinstance(visit.actions.get(node.value), Vanishes):
            return ""
        return self.below(visit, node, place)

    def _hand_over_weights(self, visit: Visit, node: ast.stmt) -> None:
        """A list of weights that a function returned is now taken from its object, once it is built."""
        for target in (x for each in getattr(node, "targets", ()) for x in getattr(each, "elts", [each])):
            value = visit.values.get(target)
            if value is None or holds(value, Erased) or ast.unparse(target) in visit.writes or value == NONE:
                continue
            found = [each for each in leaves(value) if isinstance(each, Variable)]
            call = next(x.call for x in visit.actions.values() if isinstance(x, AppliesPart))
            if found and (isinstance(value, Variable) or (isinstance(value, Sequence) and value.is_exact and value.items == found)):
                action = FindsVariables(found, isinstance(value, Sequence), all(x.is_trainable for x in found))
                spelled = self.listing(Place(visit), action, target)
            else:
                spelled = self.member(Place(visit), call, self.returned(call, value))
            line = f"{self.render(visit, target, Place(visit))} = {spelled}"
            self.edits.add(visit.module, node, target, line, (3, *position(target)), is_after=True)

    def _return(self, visit: Visit, node: ast.Return, place: Place) -> str:
        value, frame = node.value, visit.call
        is_last = _is_last(visit, node)
        if frame.kind is not Kind.INLINE or value is None:
            return "" if is_last and (value or frame.kind is not Kind.INLINE) else "return"
        if is_erased(visit.values[value]) or isinstance(visit.actions.get(value), Vanishes):
            lines = [self._for_its_calls(visit, value, place), "return" * (not is_last)]
            return "\n".join(filter(None, lines))
        if isinstance(value, ast.Tuple) and any(is_erased(visit.values[x]) for x in value.elts):
            return "return " + ", ".join(self.render(visit, x, place) for x in value.elts if not is_erased(visit.values[x]))
        if _is_mixed(visit.values[value]) and value not in visit.callees:
            raise visit.refuse("a list holds both tensors and other things")
        return self.below(visit, node, place)

    def _around_run(self, visit: Visit, node: ast.Assign | ast.Expr, place: Place) -> str | None:
        """A statement that drops some or all of a run's results."""
        run = visit.actions.get(node.value)
        if not isinstance(run, Run):
            return None
        if run.fetches is None:
            if isinstance(node, ast.Assign):
                return None
            return "\n".join(self._for_effect(text.one_line(f"({self.run(run, place)}\n)")[1:-1], place))
        plan = self.plans[run]
        if plan.use is Use.DROPS:
            return self.run(run, place)
        if plan.use is Use.UNPACKS:
            return f"{', '.join(self.render(visit, x, place) for x in plan.targets)} = {self.run(run, place)}"
        return None

    def _is_plumbing(self, visit: Visit, node: ast.expr) -> bool:
        if is_erased(visit.values.get(node)) or isinstance(visit.actions.get(node), Vanishes):
            return True
        function = node.func if isinstance(node, ast.Call) else None
        is_gathering = isinstance(function, ast.Attribute) and function.attr in ("append", "extend")
        return is_gathering and isinstance(function, ast.Attribute) and is_erased(visit.values.get(function.value))

    def _for_its_calls(self, visit: Visit, node: ast.AST, place: Place) -> str:
        """What has to run of an expression whose value goes."""
        if isinstance(node, ast.Call) and node in visit.callees:
            callee = visit.callees[node][0]
            if callee.kind is not Kind.INLINE or self.is_emptied(callee.node):
                return ""
            return self.project_call(visit, node, place) or self.below(visit, node, place)
        if node in visit.calls_out and not is_erased(visit.values.get(node)) and node not in visit.actions:
            return self.render(visit, node, place)
        if isinstance(node, ast.ListComp | ast.IfExp | ast.BoolOp) and any(x in visit.callees and not self.is_emptied(visit.callees[x][0].node) for x in ast.walk(node) if isinstance(x, ast.Call)):
            raise visit.refuse("tensors are gathered from calls that have other work too")
        return "\n".join(filter(None, (self._for_its_calls(visit, x, place) for x in ast.iter_child_nodes(node))))

    @abstractmethod
    def is_emptied(self, function: ast.AST) -> bool: ...

    def _assignment(self, visit: Visit, node: ast.Assign, place: Place) -> str:
        value, target = visit.values[node.value], node.targets[0]
        if isinstance(target, ast.Subscript) and is_feed(visit.values.get(target.value)):
            return f"{self.render(visit, target, place)} = {self.fed(visit, target.slice, node.value, place)}"
        is_setting = isinstance(target, ast.Attribute) and type(visit.values.get(target.value)) is Erased
        if is_erased(value) or is_setting or (value == NONE and self._is_later_erased(visit, target)):
            return self._for_its_calls(visit, node.value, place)
        if visit.call.kind is Kind.NETWORK and isinstance(visit.actions.get(node.value), FindsVariables) and self._is_only_returned(visit, target):
            return ""
        if isinstance(target, ast.Tuple | ast.List) and _is_mixed(value) and isinstance(value, Sequence):
            kept = [at for at, each in enumerate(value.items) if not is_erased(each)]
            if len(target.elts) != len(value.items) or len(node.targets) > 1:
                raise visit.refuse("tensors and other things are unpacked together")
            targets = ", ".join(self.render(visit, target.elts[at], place) for at in kept)
            if isinstance(node.value, ast.Tuple | ast.List):
                return f"{targets} = {', '.join(self.render(visit, node.value.elts[at], place) for at in kept)}"
            if node.value in visit.callees:
                return f"{targets} = {self.render(visit, node.value, place)}"
        if _is_mixed(value):
            raise visit.refuse("a list holds both tensors and other things")
        return self.below(visit, node, place)

    def _is_later_erased(self, visit: Visit, target: ast.expr) -> bool:
        slot = visit.slots.get(target)
        if slot is None:
            return False
        table = slot.home.slots if isinstance(slot.home, Call) else slot.home.attributes
        return slot.name in table and is_erased(table[slot.name].value)

    def _is_only_returned(self, visit: Visit, target: ast.expr) -> bool:
        module = visit.module
        uses = module.uses(module.namespace(target), target.id) if isinstance(target, ast.Name) else [target]
        return all(isinstance(module.statement(each), ast.Return) for each in uses)


def _stripped(node: ast.expr) -> ast.expr:
    return _stripped(node.value) if isinstance(node, ast.Subscript) else node


def _is_mixed(value: Value) -> bool:
    return isinstance(value, Sequence) and not is_erased(value) and any(map(is_erased, value.items))


def _is_last(visit: Visit, node: ast.stmt) -> bool:
    """Whether nothing of its function comes after it."""
    module = visit.module
    for each in (node, *module.ancestors(node)):
        if each is visit.call.node:
            return True
        if not isinstance(each, ast.stmt) or isinstance(each, ast.For | ast.While):
            return False
        later = module.block(each)[module.block(each).index(each) + 1 :]
        if later and not (visit.call.kind is Kind.NETWORK and all(isinstance(x, ast.Return) and not any(isinstance(y, ast.Call) for y in ast.walk(x)) for x in later)):
            return False
    return True
