"""Send each call whose text has to change to what writes it."""

import ast
from abc import abstractmethod

from tfmigrate_rl.rules.plain.actions import (
    AppliesGradients,
    AppliesLayer,
    AppliesPart,
    Assigns,
    Averages,
    ComparesIdentity,
    Differentiates,
    Draws,
    DropsGradients,
    FeedsItem,
    FiltersByName,
    FindsVariables,
    Gathers,
    Labels,
    MakesAverage,
    MakesCell,
    MakesOptimizer,
    MakesSaver,
    MakesVariable,
    MeasuresShape,
    ReadsEntry,
    ReadsName,
    ReadsShape,
    Renamed,
    Replaced,
    Restarts,
    Run,
    Schedules,
    Summarizes,
    UsesLayers,
    Vanishes,
)
from tfmigrate_rl.rules.plain.dividing import UnnamedValue
from tfmigrate_rl.rules.plain.kinds import Kind
from tfmigrate_rl.rules.plain.stages import value_of
from tfmigrate_rl.rules.plain.trace import Action, Call, Symbol, Visit
from tfmigrate_rl.rules.plain.values import Value
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.callees import Callees
from tfmigrate_rl.rules.plain.write.function_names import tensor_name
from tfmigrate_rl.rules.plain.write.routes import Place
from tfmigrate_rl.rules.plain.write.wishes import first_written

_NEVER_EQUAL = (
    "In TF1 a tensor never equalled a number, so this is a constant. "
    "If its elements were meant, use `tf.equal`."
)
_OTHER_NAMES = "Variables have no scopes now, so this prints shorter names."


class Actions(Callees):
    @abstractmethod
    def run(self, run: Run, place: Place) -> str: ...

    @abstractmethod
    def apply_part(
        self, visit: Visit, node: ast.Call, action: AppliesPart, place: Place
    ) -> str: ...

    @abstractmethod
    def measured_shape(self, visit: Visit, node: ast.AST, symbol: Symbol, place: Place) -> str: ...

    def action(self, visit: Visit, node: ast.AST, action: Action, place: Place) -> str | None:
        is_moved = place.owner is not None or (visit.is_step and visit.call.kind is not Kind.PURE)
        if isinstance(visit.node, ast.For) and isinstance(action, MakesVariable):
            is_moved = place.owner is not None  # the loop that stays makes it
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
                return self.handed_in(visit, node, action, place) or self.listing(
                    place, action, node
                )
            case FiltersByName(), ast.ListComp(item, [loop]) | ast.GeneratorExp(item, [loop]):
                each, target = self.render(visit, item, place), ast.unparse(loop.target)
                listed = f"[{each} for {target} in {self.listing(place, action.chosen, node)}]"
                return listed if isinstance(node, ast.ListComp) else f"({listed})"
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
                return self.construct_cell(visit, action, place)
            case Draws(), ast.Call():
                return self._draw(visit, node, action, place, is_moved=is_moved)
            case Averages(), _:
                return None
            case MakesSaver(), _:
                return self.saver(visit, action, place)
            case Summarizes(), _:
                return self.summary(visit, action, place)
            case Schedules(), _:
                return self.schedule(visit, action, place)
            case Renamed(), ast.Call():
                return self._renamed_call(visit, node, action, place)
            case Replaced(), _:
                return self._from_template(visit, action, place)
            case Assigns(), _:
                variable, value = (self.render(visit, each, place) for each in action.arguments)
                return f"{text.operand(variable)}.{action.method}({value})"
            case Gathers(), _:
                return self._collection(action, place)
            case UsesLayers(), _:
                return self.use_layers(action, place)
            case ReadsShape(), _:
                return self._shape(visit, node, action.symbol, place)
            case MeasuresShape(symbol), _:
                return self.measured_shape(visit, node, symbol, place)
            case ReadsEntry(), ast.Subscript():
                return self._record_entry(visit, node, action, place)
            case ReadsName(is_printed=True), _:
                self.edits.notes[node] = visit.module, _OTHER_NAMES
                return None
            case FeedsItem(), _:
                return None
            case ReadsName(), _:
                message = "a variable's TF1 name is read, or it is looked for in a list"
                raise visit.refuse(message, node)
            case Labels(symbol), _:
                return self.label(visit, symbol) if symbol else "None"
            case Restarts(), _:
                return self.restart(visit, action, place)
            case DropsGradients(), _:
                weights = self.weight_list(place, action.variables, trainable_only=True)
                return weights if action.is_bare else f"[(None, weight) for weight in {weights}]"
            case ComparesIdentity(), _:
                self.edits.notes[node] = visit.module, _NEVER_EQUAL
                return str(action.outcome)
            case Vanishes(), _:
                return "None"
        raise visit.refuse("this has no plain counterpart in the middle of graph code", node)

    def label(self, visit: Visit, symbol: Symbol) -> str:
        return self.quoted(visit, tensor_name(symbol).lstrip("_"))

    def _renamed_call(self, visit: Visit, node: ast.Call, action: Renamed, place: Place) -> str:
        if not action.target:
            return self.editable(visit, node, place, action.dropped).code(wrap=False)
        call = self.editable(visit, node, place, (*action.dropped, node.func))
        call.function = self.spelled(self.home(place), action.target)
        return call.code(wrap=False)

    def _from_template(self, visit: Visit, action: Replaced, place: Place) -> str:
        parts = [self.render(visit, each, place) for each in action.parts]
        if action.template.startswith("{0}."):
            parts = [text.operand(each) for each in parts]
        tf = self.step.tf(self.home(place)) if "{tf}" in action.template else ""
        return action.template.format(*parts, tf=tf)

    def _collection(self, action: Gathers, place: Place) -> str:
        listed = f"[{', '.join(place.symbols[each] for each in action.symbols)}]"
        if not action.function:
            return listed
        return text.call(self.step.support(self.home(place), action.function), listed)

    def _shape(self, visit: Visit, node: ast.AST, symbol: Symbol, place: Place) -> str:
        tf = self.step.tf(self.home(place))
        if symbol.placeholder and symbol.visit:
            shape = self.render(symbol.visit, symbol.placeholder.arguments["shape"], place)
            return f"{tf}.TensorShape({shape})"
        if place.owner is not None:
            return f"{symbol.name}.shape"
        self.demands.lazy.add(visit.call.node)
        outer = visit.module.parent(node)  # Keras gives a tuple, whose slice has no methods
        is_indexed = isinstance(outer, ast.Subscript) and not isinstance(outer.slice, ast.Slice)
        return f"{symbol.name}_shape" if is_indexed else f"{tf}.TensorShape({symbol.name}_shape)"

    # Random ops with a seed

    def _draw(
        self, visit: Visit, node: ast.Call, action: Draws, place: Place, *, is_moved: bool
    ) -> str:
        call = self.editable(visit, node, place, (node.func, action.seed))
        call.pop("name")
        if is_moved:
            source = self.member(place, visit.call.owner, self.generator_name(visit, node))
        else:
            source = self.generator(visit, action)
        call.function = f"{source}.{action.method}"
        return call.code(wrap=False)

    def generator(self, visit: Visit, action: Draws) -> str:
        seed = self.render(visit, action.seed, Place(visit))
        return f"{self.step.tf(visit.module)}.random.Generator.from_seed({seed})"

    def generator_name(self, visit: Visit, node: ast.AST) -> str:
        return self.name(visit.call.owner, node, [f"{first_written(visit)}_generator".lstrip("_")])

    # What a function that becomes a class returned

    def _record_entry(
        self, visit: Visit, node: ast.Subscript, action: ReadsEntry, place: Place
    ) -> str:
        if place.owner is not None:
            return self.member(place, action.call, self.returned(action.call, action.value))
        record = self.render(visit, node.value, place)
        return f"{record}.{self.returned(action.call, action.value)}"

    def returned(self, frame: Call, value: Value) -> str:
        """The attribute in which an object has something that its function returned."""
        last = frame.visits[-1]
        for each, slot in frame.returned:
            if each is value and slot.home is frame:
                return self.kept(slot, last)
        message = "a function that builds graph also returns a value that has no name"
        for node in getattr(value_of(last.node), "elts", ()):
            if last.values.get(node) is value and isinstance(
                node, ast.Attribute | ast.BinOp | ast.Constant
            ):
                raise UnnamedValue(last.module, node, message)
        raise last.refuse(message)
