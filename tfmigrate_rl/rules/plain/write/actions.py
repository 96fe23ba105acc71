"""Send each call whose text has to change to what writes it."""

import ast
from abc import abstractmethod

from tfmigrate_rl.analysis.arguments import positional
from tfmigrate_rl.rules.plain.graph import Session, Tensor
from tfmigrate_rl.rules.plain.reading import is_erased, is_feed
from tfmigrate_rl.rules.plain.trace import (
    Action,
    AppliesGradients,
    AppliesLayer,
    AppliesPart,
    Assigns,
    Averages,
    Call,
    Differentiates,
    Draws,
    FindsVariables,
    Gathers,
    Kind,
    MakesAverage,
    MakesCell,
    MakesOptimizer,
    MakesSaver,
    MakesVariable,
    ReadsEntry,
    ReadsName,
    ReadsShape,
    Renamed,
    Replaced,
    Run,
    Schedules,
    Summarizes,
    Symbol,
    UsesLayers,
    Vanishes,
    Visit,
)
from tfmigrate_rl.rules.plain.values import NONE, Constant, Value, holds, leaves
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.routes import Place
from tfmigrate_rl.rules.plain.write.training import Training


class Actions(Training):
    @abstractmethod
    def run(self, run: Run, place: Place) -> str: ...

    @abstractmethod
    def apply_part(self, visit: Visit, node: ast.Call, action: AppliesPart, place: Place) -> str: ...

    def action(self, visit: Visit, node: ast.AST, action: Action, place: Place) -> str | None:
        is_moved = place.owner is not None or (visit.is_step and not visit.call.kind is Kind.PURE)
        match action, node:
            case Run(), _:
                return self.run(action, place)
            case AppliesLayer(), _:
                return self.apply_layer(visit, action, place)
            case AppliesPart(), ast.Call():
                return self.apply_part(visit, node, action, place)
            case MakesVariable(), ast.Call():
                if is_moved:
                    return self.variable(place, action.variable)
                return self.construct_variable(visit, node, action, place)
            case FindsVariables(), _:
                return self.listing(place, action, node)
            case MakesOptimizer(), _:
                if is_moved:
                    return self.optimizer(place, action.optimizer)
                return self.construct_optimizer(visit, action.optimizer, place)
            case Differentiates(), ast.Call():
                return self.differentiate(visit, node, action, place)
            case AppliesGradients(), ast.Call():
                return self.apply_gradients(visit, node, action, place)
            case MakesAverage(), ast.Call() if not is_moved:
                return self.construct_average(visit, node, action)
            case MakesCell(), ast.Call() if not is_moved:
                return self.construct_cell(visit, node, action, place)
            case Draws(), ast.Call():
                call = self.editable(visit, node, place, (node.func, action.seed))
                call.pop("name")
                source = self.member(place, visit.call.owner, self.generator_name(visit, node)) if is_moved else self.generator(visit, action)
                call.function = f"{source}.{action.method}"
                return call.code(wrap=False)
            case Averages(), _:
                return None
            case MakesSaver(), _:
                return self.saver(visit, action, place)
            case Summarizes(), _:
                return self.summary(visit, action, place)
            case Schedules(), _:
                return self.schedule(visit, action, place)
        return self._respelled(visit, node, action, place)

    def _respelled(self, visit: Visit, node: ast.AST, action: Action, place: Place) -> str | None:
        module = self.home(place)
        match action, node:
            case Renamed(), ast.Call():
                call = self.editable(visit, node, place, (*action.dropped, *[node.func] * bool(action.target)))
                call.function = self.spelled(module, action.target) if action.target else call.function
                return call.code(wrap=False)
            case Replaced(), _:
                parts = (self.render(visit, each, place) for each in action.parts)
                operands = [text.operand(x) if action.template.startswith("{0}.") else x for x in parts]
                return action.template.format(*operands, tf=self.step.tf(module) if "{tf}" in action.template else "")
            case Assigns(), _:
                variable, value = (self.render(visit, each, place) for each in action.arguments)
                return f"{text.operand(variable)}.{action.method}({value})"
            case Gathers(), _:
                listed = f"[{', '.join(place.symbols[each] for each in action.symbols)}]"
                return f"{self.step.support(module, action.function)}({listed})" if action.function else listed
            case UsesLayers(), _:
                return self._use_layers(action, place)
            case ReadsShape(), _:
                return self._shape(visit, node, action.symbol, place)
            case ReadsEntry(), ast.Subscript():
                if place.owner is not None:
                    return self.member(place, action.call, self.returned(action.call, action.value))
                return f"{self.render(visit, node.value, place)}.{self.returned(action.call, action.value)}"
            case ReadsName(), _:
                raise visit.refuse("a variable's TF1 name is read, or it is looked for in a list", node)
            case Vanishes(), _:
                return "None"
        raise visit.refuse("this has no plain counterpart in the middle of graph code", node)

    def generator(self, visit: Visit, action: Draws) -> str:
        seed = self.render(visit, action.seed, Place(visit))
        return f"{self.step.tf(visit.module)}.random.Generator.from_seed({seed})"

    def generator_name(self, visit: Visit, node: ast.AST) -> str:
        target = next((each.name for each in visit.writes.values()), "")
        return self.name(visit.call.owner, node, [f"{target}_generator".lstrip("_")])

    def returned(self, frame: Call, value: Value) -> str:
        """The attribute in which an object has something that its function returned."""
        slot = next((slot for each, slot in frame.returned if each is value and slot.home is frame), None)
        if slot is None:
            raise frame.visits[-1].refuse("a function that builds graph also returns a value that has no name")
        return self.kept(slot, frame.visits[-1])

    def _use_layers(self, action: UsesLayers, place: Place) -> str:
        if any(each.is_repeated for each in action.layers):
            raise place.visit.refuse("the layers that a loop makes are needed one by one")
        uses = [f"{self.layer(place, each)}.{action.member}" for each in action.layers]
        if action.member != "losses":
            place.prelude += uses
            return "None"
        listed = uses[0] if len(uses) == 1 else f"[{', '.join(f'*{each}' for each in uses)}]"
        tf = self.step.tf(self.home(place))
        return (f"{tf}.add_n({listed})" if uses else f"{tf}.constant(0.0)") if action.adds_up else listed

    def _shape(self, visit: Visit, node: ast.AST, symbol: Symbol, place: Place) -> str:
        tf = self.step.tf(self.home(place))
        if symbol.placeholder and symbol.visit:
            return f"{tf}.TensorShape({self.render(symbol.visit, symbol.placeholder.arguments['shape'], place)})"
        if place.owner is not None:
            return f"{symbol.name}.shape"
        self.demands.lazy.add(visit.call.node)
        is_indexed = isinstance(visit.module.parent(node), ast.Subscript)
        return f"{symbol.name}_shape" if is_indexed else f"{tf}.TensorShape({symbol.name}_shape)"

    # Calls of the project's own functions

    def gone_parameters(self, function: ast.AST) -> set[str]:
        """Those that only ever carried a session or a part of the graph."""
        calls = self.calls_of(function)
        if any(each.kind is not Kind.INLINE for each in calls):
            return set()
        names = {name for each in calls for name, value in each.arguments.items() if is_erased(value)}
        for name in names:
            if not all(is_erased(x.arguments[name]) or isinstance(x.arguments[name], Constant) for x in calls):
                raise calls[0].visits[0].refuse(f"`{name}` is a part of the graph for some callers only", function)
        return names

    @abstractmethod
    def calls_of(self, function: ast.AST) -> list[Call]: ...

    @abstractmethod
    def keeps_signature(self, function: ast.AST) -> bool: ...

    def project_call(self, visit: Visit, node: ast.Call, place: Place) -> str | None:
        callee = visit.callees[node][0]
        if callee.kind is Kind.PURE:
            return self._pure_call(visit, node, callee, place)
        gone = {frozenset(self.gone_parameters(each.node)) for each in visit.callees[node]}
        if len(gone) > 1:
            raise visit.refuse("it calls functions that lose different parameters", node)
        given = self.given(node, callee)
        names = gone.pop() & given.keys()
        if not names and not self.known.borrowed[callee.node]:
            return None
        borrowed = {name: self.passed.get((callee, name), "None") for name in self.known.borrowed[callee.node]}
        kept = dict.fromkeys(names, "None") if self.keeps_signature(callee.node) else {}
        instead = {given[name]: new for name, new in (kept | borrowed).items() if name in given}
        if borrowed.keys() - given.keys():
            raise visit.refuse("a caller leaves out a parameter that has to carry an object", node)
        call = self.editable(visit, node, place, (*(given[x] for x in names if given[x] not in instead),), instead)
        for old, new in self.known.borrowed[callee.node].items():
            call.rename(old, new)
        return call.code(wrap=False)

    def given(self, node: ast.Call, callee: Call) -> dict[str, ast.expr]:
        """The call's arguments, by the callee's parameters."""
        assert isinstance(callee.node, ast.FunctionDef | ast.Lambda)
        names = [each.arg for each in positional(callee.node.args)][callee.is_bound :]
        unpacked = [x.value for x in (*node.args, *node.keywords) if isinstance(x, ast.Starred) or getattr(x, "arg", "") is None]
        visit = callee.caller
        if visit and unpacked and (callee.kind is not Kind.INLINE or any(is_erased(x) for y in unpacked for x in leaves(visit.values[y]))):
            raise visit.refuse("the arguments of a function that builds graph are unpacked", node)
        plain = node.args[: next((at for at, x in enumerate(node.args) if isinstance(x, ast.Starred)), None)]
        if len(plain) > len(names) and visit and any(is_erased(visit.values[x]) for x in plain[len(names) :]):
            raise visit.refuse("a part of the graph is passed among `*args`", node)
        return dict(zip(names, plain, strict=False)) | {x.arg: x.value for x in node.keywords if x.arg}

    def _pure_call(self, visit: Visit, node: ast.Call, callee: Call, place: Place) -> str | None:
        """It is now given the tensors that it used to find for itself."""
        extra = self.extra_inputs(callee)
        erased = tuple(x for x in (*node.args, *(y.value for y in node.keywords)) if is_erased(visit.values.get(x)) and not holds(visit.values[x], Tensor))
        if not extra and not erased:
            return None
        call = self.editable(visit, node, place, (), dict.fromkeys(erased, "None"))
        for symbol, name in extra.items():
            call[name] = self.symbol(visit, symbol, place)
        return call.code(wrap=False)

    def symbol(self, visit: Visit, symbol: Symbol, place: Place) -> str:
        if symbol in place.symbols:
            return place.symbols[symbol]
        if not visit.call.is_opaque:
            raise visit.refuse(f"`{symbol.name}` is not at hand here")
        return symbol.name

    def extra_inputs(self, frame: Call) -> dict[Symbol, str]:
        """The parameters that a network or pure function gains."""
        taken, found = set(frame.module.namespace_of(frame.node).bindings), {}
        for symbol in frame.outside:
            base = (symbol.aliases or [symbol.name])[0].lstrip("_")
            is_global = symbol.visit is not None and not symbol.aliases
            name = next((x for x in (base, f"{base}_input") if x not in taken), None)
            if name is None:
                raise frame.visits[0].refuse(f"no name is left for `{base}` as a parameter")
            taken.add(found.setdefault(symbol, name))
        return found
