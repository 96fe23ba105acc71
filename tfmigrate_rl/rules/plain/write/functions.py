"""Write the functions that the graph's statements move into: the stages and the entries."""

import ast
import dataclasses
import functools
from collections.abc import Iterable
from dataclasses import dataclass, field

from tfmigrate_rl.editing import layout
from tfmigrate_rl.rules.plain.graph import Tensor, Variable, Yield
from tfmigrate_rl.rules.plain.reading import tensor_reads
from tfmigrate_rl.rules.plain.requests import Request, key_of, kind_of, upstream
from tfmigrate_rl.rules.plain.stages import Block, Stages, gradients_in, step_key, turn_of, with_branches
from tfmigrate_rl.rules.plain.trace import Does, Fetch, Owner, Symbol, Visit, fetched
from tfmigrate_rl.rules.plain.values import Instance
from tfmigrate_rl.rules.plain.write import text
from tfmigrate_rl.rules.plain.write.locals import Locals
from tfmigrate_rl.rules.plain.write.names import identifier
from tfmigrate_rl.rules.plain.write.routes import Place, is_object, module_of
from tfmigrate_rl.rules.plain.write.steps import Steps

_OF_AN_OP = ("op", "ops", "operation")
_OF_AN_OPTIMIZER = ("train", "optimizer", "optimize", "optim", "opt", "minimize", "trainer")


@dataclass
class Function:
    owner: Owner
    name: str
    anchor: Visit
    """Its last statement, where a function that is no method is defined."""
    lines: list[str]
    is_compiled: bool = False


class Functions(Steps):
    stages: Stages
    requests: list[Request]

    @functools.cached_property
    def functions(self) -> dict[tuple[int, object], Function]:
        """By their owners and their keys."""
        return {}

    # Stages

    def stage_name(self, block: Block) -> str:
        outputs = block.outputs or [*block.steps[-1].writes.values()]
        names = [_name_of(each) for each in reversed(outputs)]
        if not is_object(block.owner):
            wishes = [f"compute_{each.lstrip('_')}" for each in names]
        elif len(names) > 1:
            wishes = [f"{names[0]}_terms", *(f"compute_{each.lstrip('_')}" for each in names)]
        else:
            wishes = [names[0], f"compute_{names[0].lstrip('_')}"]
        scoped = [f"{'compute_' * (not is_object(block.owner))}{x}_{names[0]}" for x in self._own_scopes(block.steps[-1])]
        return self.name(block.owner, ("function", *sorted((x.lineno, x.col_offset) for _, x in block.stage.keys)), [*wishes, *scoped])

    def _locals_of(self, block: Block) -> Locals:
        parts = self.stages.ordered([*block.steps, *block.inner])
        return Locals(self, block.owner, block.inputs, parts, block.outputs)

    def define_stage(self, block: Block) -> Function:
        key = id(block.owner), (block.stage, block.turn)
        if key not in self.functions:
            parts = self.stages.ordered([*block.steps, *block.inner])
            names = self._locals_of(block)
            place = Place(block.steps[-1], block.owner, names.symbols, taken=names.taken)
            body = [line for part in parts for line in self._part(part, place, names)]
            body = self._returning(body, ", ".join(names.symbols[x] for x in block.outputs))
            parameters = [names.symbols[each] for each in block.inputs]
            self.functions[key] = self._function(block.owner, self.stage_name(block), parameters, block.inputs, body, block.steps[-1])
        return self.functions[key]

    def call_stage(self, block: Block, place: Place, arguments: Iterable[str]) -> str:
        name = self.define_stage(block).name
        return f"{self.member(place, block.owner, name)}({', '.join(arguments)})"

    def _part(self, part: Visit | Block, place: Place, names: Locals) -> list[str]:
        if isinstance(part, Visit):
            lines = self.step_lines(part, place, names.wanted)
            optional = [x for x in part.writes.values() if x in names.parameters and place.symbols[x] == names.symbols[x]]
            return [f"if {names.symbols[optional[0]]} is None:", *self.indented(place, lines)] if optional else lines
        user = next((x for x in names.steps if x.call.owner is place.owner and not {*x.reads}.isdisjoint(part.outputs)), place.visit)
        here = Place(user, place.owner, place.symbols, taken=place.taken)
        call = self.call_stage(part, here, (place.symbols.get(each, "None") for each in part.inputs))
        targets = ", ".join(place.symbols[x] if x in names.wanted else "_" for x in part.outputs)
        return [f"{targets} = {call}" if targets else call]

    # Entries

    def _only_stage(self, request: Request) -> Block | None:
        """The stage that does just what the request asks for, and so can be its entry too."""
        parts = self.stages.parts_of(request)
        block = parts[0] if len(parts) == 1 and isinstance(parts[0], Block) else None
        if block is None or block.inputs != request.parameters or not all(request.feeds[x] for x in block.inputs):
            return None
        if any(step_key(x.unit) in block.stage.keys for each in self.requests for step in each.steps for x in step.after):
            return None  # what it leaves for an update must be in the graph of the caller
        if any(x.takes_dict and x.key == request.key for x in self.requests):
            names = self._locals_of(block).symbols
            alike = (x for x in self.requests if x.key == request.key)
            if any(len(x.feeds) > len(x.parameters) for x in alike) or any(names[x] != y for x, y in self.key_names(request).items()):
                return None
        return block if request.result in (None, block.outputs, *block.outputs[:1] * (len(block.outputs) == 1)) else None

    def entry(self, request: Request) -> tuple[Function, list[str]]:
        """With the names of its parameters."""
        if block := self._only_stage(request):
            function = self.define_stage(block)
            function.is_compiled = True
            return function, [self._locals_of(block).symbols[x] for x in block.inputs]
        owner, parts = request.host, self.stages.parts_of(request)
        results = [x for x in fetched(request.result) if isinstance(x, Symbol)]
        names = Locals(self, owner, request.parameters, parts, [*results, *request.watched], self.key_names(request))
        spelled = [names.symbols[each] for each in request.parameters]
        key = id(owner), (request.key, turn_of(request.steps[-1]))
        if key not in self.functions:
            anchor = next((x for x in reversed(request.steps) if x.call.owner is owner), request.visit)
            place = Place(anchor, owner, names.symbols, taken=names.taken)
            body = self._body(request, parts, place, names)
            body = self._returning(body, self._result(request.result, place, is_whole=True))
            parameters = [x if request.feeds[y] else f"{x}={y.placeholder and y.placeholder.default}" for x, y in zip(spelled, request.parameters, strict=True)]
            parameters += ["**unused"] * any(x.key == request.key and x.takes_dict and len(x.feeds) > len(x.parameters) for x in self.requests)
            function = self._function(owner, self._entry_name(request), parameters, request.parameters, body, anchor)
            function.is_compiled = bool(parameters or request.gradients or is_object(owner) or not _is_repeated(anchor))
            self.functions[key] = function
        return self.functions[key], spelled

    def key_names(self, request: Request) -> dict[Symbol, str]:
        raise NotImplementedError

    def _entry_name(self, request: Request) -> str:
        owner, acting = request.host, [x for x in request.symbols if x.tensor and x.tensor.acts and not any(y is x for y in fetched(request.result) if len(request.symbols) > 1)]
        acting = acting or [x for x in request.symbols if x.tensor and x.tensor.acts]
        caller = identifier(getattr(request.visit.call.node, "name", ""))
        fed = [_name_of(x) for x in request.parameters if not x.placeholder]
        values = [_name_of(x) for x in fetched(request.result) or request.symbols if isinstance(x, Symbol) and x not in acting]
        if acting:
            wishes = [x for each in reversed(acting) for x in _names_of_action(_name_of(each))]
            wishes = [f"_{caller}" * (is_object(owner) and len(acting) > 1 and bool(caller)), f"{caller}_step" * (len(acting) > 1 and bool(caller) and caller != "main"), *wishes]
            wishes += [f"{wishes[-1].removeprefix('run_')}_with_{each.lstrip('_')}" for each in values]
        else:
            prefix = "" if is_object(owner) and len(values) == 1 else "compute_"
            wishes = [f"{prefix}{values[0]}_from_{x}" for x in fed[:1]] + [f"{prefix}{x}" for x in values]
            wishes += [f"compute_{x.lstrip('_')}" for x in values] + [f"evaluate_{x.lstrip('_')}" for x in values]
            wishes = ["evaluate" if not is_object(owner) or not caller else f"_{caller}"] * (len(values) > 1) + wishes
        return self.name(owner, ("function", request.key), wishes)

    def _body(self, request: Request, parts: list[Visit | Block], place: Place, names: Locals) -> list[str]:
        if not request.gradients:
            return [line for part in parts for line in self._part(part, place, names)]
        targets = [x for step in request.steps if gradients_in(step) for x in self.differentiated(step)]
        recorded = {*upstream(targets, request.cut)}
        taped = [x for x in parts if not recorded.isdisjoint(_steps_of(x))]
        if any(Does.ASSIGNS in x.does or gradients_in(x) for x in taped if isinstance(x, Visit)):
            raise request.visit.refuse("a loss depends on an update or on another gradient")
        tf = self.step.tf(module_of(place.owner or request.host))
        inside = [f"tape.watch({names.symbols[x]})" for x in dict.fromkeys(request.watched) if x in request.feeds and x not in request.passed_through]
        for part in taped:
            made = part.outputs if isinstance(part, Block) else [x for y in with_branches(part) for x in y.writes.values()]
            replaced = {x: f"computed_{names.symbols[x]}" for x in made if x in request.passed_through}
            inside += self._part(part, dataclasses.replace(place, symbols=place.symbols | replaced) if replaced else place, names)
            for symbol, own in replaced.items():
                given = names.symbols[symbol]
                inside += [f"# The value is the one given, but its gradient goes on to what computes `{given}`."]
                inside += [f"{given} = {given} + ({own} - {tf}.stop_gradient({own}))"]
            inside += [f"tape.watch({names.symbols[x]})" for x in made if x in request.watched]
        inside += [line for step in request.steps if gradients_in(step) for line in self.target_lines(step, place)]
        options = "persistent=True" * (len(request.gradients) > 1)
        after = [line for part in parts if part not in taped for line in self._part(part, place, names)]
        return [f"with {tf}.GradientTape({options}) as tape:", *self.indented(place, inside or ["pass"]), *after]

    def _result(self, fetch: Fetch | None, place: Place, *, is_whole: bool = False) -> str:
        if fetch is None:
            return ""
        if isinstance(fetch, Symbol):
            return "None" if fetch.gives is Yield.NOTHING else place.symbols[fetch]
        if isinstance(fetch, Variable):
            return f"{self.step.tf(self.home(place))}.identity({self.variable(place, fetch)})"
        if isinstance(fetch, dict):
            pairs = (f"{self.quoted(place.visit, k) if isinstance(k, str) else k}: {self._result(v, place)}" for k, v in fetch.items())
            return f"{{{', '.join(pairs)}}}"
        items = ", ".join(self._result(each, place) for each in fetch)
        if isinstance(fetch, list):
            return f"[{items}]"
        return items if is_whole and len(fetch) > 1 else f"({items}{',' * (len(fetch) == 1)})"

    # Both

    def _returning(self, body: list[str], result: str) -> list[str]:
        if not result:
            return body or ["pass"]
        if body and result.isidentifier() and body[-1].startswith(f"{result} = "):
            return [*body[:-1], "return " + body[-1].removeprefix(f"{result} = ")]
        return [*body, f"return {result}"]

    def _function(self, owner: Owner, name: str, parameters: list[str], inputs: list[Symbol], body: list[str], anchor: Visit) -> Function:
        place, tf = Place(anchor, owner), self.step.tf(module_of(owner))
        opening = []
        for spelled, symbol in zip(parameters, inputs, strict=False):
            if symbol.placeholder and symbol.visit and symbol.visit.node not in self.edits.moved:
                self.edits.moved.add(symbol.visit.node)
                opening += [f"# {spelled.partition('=')[0]}: {x.lstrip('# ')}" for x in text.comments_in(symbol.visit.module, symbol.visit.node)]
            is_watched = any(symbol in each.watched for each in self.requests) and any("tape" in x for x in body)
            if "=" not in spelled and symbol.gives is Yield.ARRAY and (symbol.is_touched and any(symbol in x.feeds for x in self.requests) or is_watched or not any("(" in x or "self." in x for x in body)):
                opening.append(f"{spelled} = {tf}.convert_to_tensor({spelled})")
        head = f"def {name}({', '.join(['self'] * is_object(owner) + parameters)}):"
        return Function(owner, name, anchor, [head, *self.indented(place, [*opening, *body])])


def _name_of(symbol: Symbol) -> str:
    return (symbol.aliases or [symbol.name or "result"])[0]


def _names_of_action(name: str) -> list[str]:
    parts = name.split("_")
    short = "_".join(parts[:-1]) if parts[-1] in _OF_AN_OP and any(parts[:-1]) else name
    if short.lstrip("_") in _OF_AN_OPTIMIZER:
        return ["train_step", name, f"run_{name.lstrip('_')}"]
    return [f"{short}_step" * short.endswith("train"), short, name, f"run_{name.lstrip('_')}"]


def _steps_of(part: Visit | Block) -> list[Visit]:
    return [part] if isinstance(part, Visit) else part.steps


def _is_repeated(visit: Visit) -> bool:
    """Whether it may be defined many times over, and so is not worth compiling."""
    around = (x for x in visit.module.ancestors(visit.node))
    return visit.call.caller is not None or any(isinstance(x, ast.For | ast.While) for x in around)
