"""The expressions that make a variable, and that reach one from somewhere else."""

import ast

from tfmigrate_rl.analysis.arguments import is_constant
from tfmigrate_rl.analysis.module import Module
from tfmigrate_rl.analysis.tf_api.topics.layers import WITHOUT_EFFECT
from tfmigrate_rl.rules.plain.actions import MakesVariable
from tfmigrate_rl.rules.plain.graph import Average, Cell, Optimizer, Variable
from tfmigrate_rl.rules.plain.trace import NotPlain, Slot, Visit, with_callers
from tfmigrate_rl.rules.plain.values import Instance, Member, Text
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.layers import Layers
from tfmigrate_rl.rules.plain.write.names import scope_words
from tfmigrate_rl.rules.plain.write.routes import Place, is_object, same_owner
from tfmigrate_rl.rules.plain.write.surroundings import is_loop, is_module, loops_around, name_of
from tfmigrate_rl.rules.plain.write.wishes import first_written


class Variables(Layers):
    # Making them

    def construct_variable(
        self, visit: Visit, node: ast.Call, action: MakesVariable, place: Place
    ) -> str:
        tf, given = self.step.tf(visit.module), action.arguments
        if not given:
            name = self.quoted(visit, "global_step")
            return f"{tf}.Variable(0, trainable=False, dtype={tf}.int64, name={name})"
        if "initial_value" not in given:
            return self._get_variable(visit, action, place)
        dropped = tuple(v for k, v in given.items() if k == "collections" or k in WITHOUT_EFFECT)
        call = self.editable(visit, node, Place(visit, allows_tensors=True), dropped)
        call.function = f"{tf}.Variable"
        return call.code(wrap=False)

    def _get_variable(self, visit: Visit, action: MakesVariable, place: Place) -> str:
        module, given = visit.module, action.arguments
        options = {
            k: self.render(visit, v, place)
            for k, v in given.items()
            if k in ("shape", "dtype", "initializer", "trainable") and not is_constant(v, None)
        }
        if action.initializer:
            options["initializer"] = self.inherited(action.initializer, place)
        if isinstance(given["name"], ast.Constant) and "/" not in str(given["name"].value):
            options["name"] = text.source(module, given["name"])
        if options.get("dtype", "").endswith(".float32") and "shape" in options:
            del options["dtype"]
        is_callable = isinstance(action.start, Member) or action.initializer is not None
        if action.variable.is_keras:
            if ("initializer" in options and not is_callable) or "dtype" in options:
                value = self._first_value(module, options)
                would_hide = not text.loaded_names(value).isdisjoint(("shape", "dtype"))
                start = f"lambda {'*_, **__' if would_hide else 'shape, dtype'}: {value}"
                rest = {k: v for k, v in options.items() if k in ("dtype", "trainable", "name")}
                options = {"shape": options["shape"], "initializer": start, **rest}
            return text.call("self.add_weight", options=options)
        can_call = is_callable and isinstance(given.get("shape"), ast.List | ast.Tuple)
        value = self._first_value(module, options, can_call=can_call)
        kept = ("trainable", "name") if "shape" in options else ("trainable", "name", "dtype")
        options = {k: v for k, v in options.items() if k in kept}
        return text.call(f"{self.step.tf(module)}.Variable", value, options=options)

    def _first_value(
        self, module: Module, options: dict[str, str], *, can_call: bool = False
    ) -> str:
        tf, shape, dtype = self.step.tf(module), options.get("shape"), options.get("dtype")
        start = options.get("initializer")
        if shape is None:
            return str(start)
        if start is None and dtype is None and shape.startswith(("[", "(")):
            return f"{tf}.keras.initializers.GlorotUniform()({shape})"
        if can_call and start:
            return text.call(text.operand(start), shape, dtype or f"{tf}.float32")
        arguments = filter(None, [str(start), shape, dtype])
        return text.call(self.step.support(module, "initial_value"), *arguments)

    def variable_name(self, visit: Visit, node: ast.AST, variable: Variable) -> str:
        """For one that is made in the middle of a statement that moves."""
        last = scope_words(variable.path, Text())[-1:]
        if all(each.startswith("variable") for each in last):
            last = [f"{first_written(visit)}_variable".lstrip("_")]
        return self.name(visit.call.owner, node, [*last, "weight"])

    # Reaching them

    def variable(self, place: Place, variable: Variable) -> str:
        maker = variable.made_by
        if variable.is_repeated and not _repeats_with(maker, place):
            raise place.visit.refuse("a variable that a loop makes is needed by itself")
        if variable.layer:
            return f"{self.layer(place, variable.layer)}.{variable.role}"
        if cell := variable.cell:
            return f"{self.cell_weights(place, cell)}[{cell.variables.index(variable)}]"
        if variable.average_of:
            average, source = variable.average_of
            holder = self.held(place, average, "a moving average")
            return f"{holder}.average({self.variable(place, source)})"
        for node, action in maker.actions.items():
            if isinstance(action, MakesVariable) and action.variable is variable and maker.is_step:
                name = self.variable_name(maker, node, variable)
                return self.member(place, maker.call.owner, name)
        return self.held(place, variable, "a variable")

    def cell_weights(self, place: Place, cell: Cell) -> str:
        function = self.step.support(self.home(place), "cell_weights")
        return text.call(function, self.held(place, cell, "a recurrent cell"))

    def held(self, place: Place, kept: Variable | Optimizer | Average | Cell, what: str) -> str:
        """The best way from here to one of the places in which the program keeps something."""
        if isinstance(kept, Variable | Optimizer):
            for visit, call in kept.results:
                if visit.is_step and not isinstance(visit.node, ast.For):
                    return self.computed_once(visit, call, place)
        holders = [(slot, path) for slot, path in kept.holders if _is_set_by(slot, place)]
        holders.sort(key=lambda pair: (len(pair[1]), not isinstance(pair[0].home, Instance)))
        failure = None
        for slot, path in holders:
            try:
                if found := self._through(place, slot):
                    return found + path
            except NotPlain as error:
                failure = failure or error
        raise failure or place.visit.refuse(f"{what} is not kept anywhere that this can reach")

    def _through(self, place: Place, slot: Slot) -> str | None:
        home, setter = slot.home, slot.visit
        if isinstance(home, Instance):
            last = home.attributes[slot.name]
            return self.member(place, home, slot.name) if slot in (last, *last.merges) else None
        if home.is_transparent or setter is None or setter.is_step or is_loop(setter.node):
            return None
        is_here = home is place.visit.call
        builds = any(each.is_step or each.placeholders for each in home.visits)
        has_graph = builds or is_module(home) or home.part
        if is_object(home.owner):
            if not has_graph and name_of(home.node) != "__init__":
                return None
            return self.member(
                place, home.owner, self.kept(slot, place.visit if is_here else setter)
            )
        if not has_graph and not is_here:
            return None
        is_last = home.slots.get(slot.name) is slot
        return self.member(place, home, slot.name if is_last else self.kept(slot, setter))


def _is_set_by(slot: Slot, place: Place) -> bool:
    """Whether it has its value by the time that the code in this place runs."""
    if place.owner or slot.visit is None:
        return True
    return slot.visit.number < place.visit.number or place.visit in with_callers(slot.visit)[1:]


def _repeats_with(maker: Visit, place: Place) -> bool:
    """Whether each loop that repeats the maker also repeats what is here, so that they pair up."""
    if any(is_loop(each.node) and each.is_step for each in with_callers(maker)):
        return False
    shared = loops_around(place.visit)
    # A method is also repeated by the loops around the making of its whole object.
    owner = same_owner(place.owner or place.visit.call.owner)
    inside = [each.call for each in with_callers(maker) if same_owner(each.call.owner) is owner]
    if is_object(owner) and inside and inside[-1].caller:
        shared += loops_around(inside[-1].caller)
    return all(loop in shared for loop in loops_around(maker))
