"""Write the function that a run calls."""

import ast
import functools

from tfmigrate_rl.rules.plain.actions import Fetch, fetched
from tfmigrate_rl.rules.plain.graph import Variable, Yield
from tfmigrate_rl.rules.plain.requests import Request, maker_of
from tfmigrate_rl.rules.plain.stages import Block, all_steps, step_key, turn_of
from tfmigrate_rl.rules.plain.trace import Symbol, Visit, with_callers
from tfmigrate_rl.rules.plain.write import blocks, text
from tfmigrate_rl.rules.plain.write.edits import Function
from tfmigrate_rl.rules.plain.write.feeds import Feeds
from tfmigrate_rl.rules.plain.write.function_names import entry_wishes
from tfmigrate_rl.rules.plain.write.functions import returning
from tfmigrate_rl.rules.plain.write.locals import Locals
from tfmigrate_rl.rules.plain.write.routes import Place, is_object, module_of


class Entries(Feeds):
    def entry(self, request: Request) -> tuple[Function, dict[Symbol, str]]:
        """With the names of its variables."""
        if request not in self._entries:
            self._entries[request] = self._entry(request)
        return self._entries[request]

    @functools.cached_property
    def _entries(self) -> dict[Request, tuple[Function, dict[Symbol, str]]]:
        return {}

    def _entry(self, request: Request) -> tuple[Function, dict[Symbol, str]]:
        parts = self.outline.stages.parts_of(request)
        match parts:
            case [Block() as block] if self._can_be_entry(block, request):
                function = self.define_stage(block)
                function.is_compiled = True
                return function, self.stage_locals(block).symbols
        results = [x for x in fetched(request.result) if isinstance(x, Symbol)] + request.watched
        fixed = self.key_names(request)
        names = Locals(self, request.host, request.parameters, parts, results, fixed)
        spelled = {each: names.symbols[each] for each in request.parameters}
        key = id(request.host), (request.key, turn_of(request.steps[-1]))
        if key not in self.edits.functions:
            self.edits.functions[key] = self._new_entry(request, parts, names)
        return self.edits.functions[key], spelled

    def _can_be_entry(self, block: Block, request: Request) -> bool:
        """Whether the stage does just what the request asks for."""
        if request.is_labelled or request.key in self.outline.drawing:
            return False
        if block.inputs != request.parameters or not all(request.feeds[x] for x in block.inputs):
            return False
        if (awaited := self.outline.awaited) and not awaited.isdisjoint(
            map(step_key, all_steps(block))
        ):
            return False  # what it leaves for an update must be in the graph of the caller
        alike = self.outline.alike(request)
        if any(each.takes_dict for each in alike):
            names = self.stage_locals(block).symbols
            if any(each.has_spare_feeds for each in alike):
                return False
            if any(names[symbol] != key for symbol, key in self.key_names(request).items()):
                return False
        return request.result is None or block.outputs in (request.result, [request.result])

    def _new_entry(self, request: Request, parts: list[Visit | Block], names: Locals) -> Function:
        owner = request.host
        own = (
            x
            for step in reversed(request.steps)
            for x in with_callers(step)
            if x.call.owner is owner
        )
        anchor = next((x for x in reversed(request.steps) if x.call.owner is owner), None) or next(
            own, request.visit
        )
        parameters = {x: names.symbols[x] + _default(request, x) for x in request.parameters}
        place = Place(anchor, owner, names.symbols, taken=names.taken)
        before = self._choose_steps(request, place) if request.is_labelled else []
        if request.key in self.outline.drawing:
            before.insert(0, f"{self.step.support(module_of(owner), 'own_random_stream')}()")
        if request.gradients:
            body = self.taped_lines(request, parts, place, names)
        else:
            body = self.lines_of_parts(parts, place, names)
        if request.is_labelled and request.result is not None:
            result = self._picked_results(request, place)
        else:
            result = self._fetch_text(request.result, place, is_whole=True)
        body = returning([*before, *body], result)
        name = self.name(
            owner,
            ("function", request.key),
            entry_wishes(request, has_rival=self.outline.has_rival(request)),
        )
        others = ["fetches"] * request.is_labelled, self._spare_parameters(request, body, names)
        function = self.new_function(owner, name, parameters, body, anchor, others)
        has_work = bool(parameters or any(others) or request.gradients)
        function.is_compiled = has_work or is_object(owner) or not _is_repeated(anchor)
        return function

    def _spare_parameters(self, request: Request, body: list[str], names: Locals) -> list[str]:
        """For what a feed dict holds besides. TensorFlow fails on a `**` whose keys change."""
        spares = [
            {
                self._key_of(x): is_always
                for x, is_always in each.feeds.items()
                if x not in each.parameters
            }
            if each.takes_dict
            else {}
            for each in self.outline.alike(request)
        ]
        if all(each == spares[0] and all(each.values()) for each in spares):
            return ["**unused"] * bool(spares[0])
        keys = dict.fromkeys(key for each in spares for key in each)
        outer = text.loaded_names(blocks.code_of(body)) - {*names.symbols.values()}
        if not outer.isdisjoint(keys) or any(names.symbols[x] in keys for x in request.parameters):
            raise request.visit.refuse("a key of a feed dict would hide another name")
        return [f"{key}=None" for key in keys]

    def _choose_steps(self, request: Request, place: Place) -> list[str]:
        """The lines that start a function whose caller names what it wants."""
        labels = {each: self.label(place.visit, each) for each in request.symbols}
        if len({*labels.values()}) < len(labels) or {"fetches", "wanted"} & {
            *place.symbols.values()
        }:
            raise request.visit.refuse("two of the fetches that change have the same name")
        for step, symbols in request.optional_steps.items():
            listed = ", ".join(labels[each] for each in symbols)
            test = f"{listed} in wanted" if len(symbols) == 1 else f"{{{listed}}} & set(wanted)"
            place.conditions[step] = test
        if not place.conditions:
            return []
        optional = (x for x in request.symbols if maker_of(x) in place.conditions)
        unset = [f"{place.symbols[x]} = None" for x in optional if x.gives is not Yield.NOTHING]
        return [f"wanted = {self.step.tf(self.home(place))}.nest.flatten(fetches)", *unset]

    def _picked_results(self, request: Request, place: Place) -> str:
        tensors = (each for each in request.symbols if each.gives is not Yield.NOTHING)
        pairs = ", ".join(f"{self.label(place.visit, x)}: {place.symbols[x]}" for x in tensors)
        return f"{self.step.tf(self.home(place))}.nest.map_structure({{{pairs}}}.get, fetches)"

    def _fetch_text(self, fetch: Fetch | None, place: Place, *, is_whole: bool = False) -> str:
        if fetch is None:
            return ""
        if isinstance(fetch, Symbol):
            return "None" if fetch.gives is Yield.NOTHING else place.symbols[fetch]
        if isinstance(fetch, Variable):
            return f"{self.step.tf(self.home(place))}.identity({self.variable(place, fetch)})"
        if isinstance(fetch, dict):
            pairs = []
            for key, value in fetch.items():
                spelled = self.quoted(place.visit, key) if isinstance(key, str) else key
                pairs.append(f"{spelled}: {self._fetch_text(value, place)}")
            return f"{{{', '.join(pairs)}}}"
        items = ", ".join(self._fetch_text(each, place) for each in fetch)
        if isinstance(fetch, list):
            return f"[{items}]"
        if len(fetch) == 1:
            return f"({items},)"
        return items if is_whole and fetch else f"({items})"


def _default(request: Request, symbol: Symbol) -> str:
    """A tensor that is not always fed is an optional parameter."""
    if request.feeds[symbol]:
        return ""
    return f"={symbol.placeholder.default if symbol.placeholder else None}"


def _is_repeated(visit: Visit) -> bool:
    """Whether it may be defined many times over, and so is not worth compiling."""
    around = visit.module.ancestors(visit.node)
    return visit.call.caller is not None or any(isinstance(x, ast.For | ast.While) for x in around)
